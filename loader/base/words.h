/* Words: splitting a string into them, and counting and listing things in English. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include "base/text.h"

#include <mcaload/check.h>

/* Returns the pieces between any of `separators`, without the empty ones. */
string_vec words_split(arena *memory, const char *string, const char *separators);

/* Whether the word is one of a list with a blank between each two. */
bool words_have(const char *list, const char *word);

/* Returns the words with `separator` between them. */
const char *words_join(arena *memory, const string_vec *words, const char *separator);

/* Returns "1 plugin" or "2 plugins". */
const char *words_count(arena *memory, size_t count, const char *noun);

/* Returns "a, b and c", or "a, b and 3 more" if there are more than `most`, which is at least 1.
 * Reads only the words that it shows. */
const char *words_list(arena *memory, const string_vec *words, size_t most);

/* Returns "error", "warning" or "note". */
static inline const char *words_severity(mcaload_severity severity)
{
    return severity == MCALOAD_SEVERITY_ERROR     ? "error"
           : severity == MCALOAD_SEVERITY_WARNING ? "warning"
                                                  : "note";
}

#endif
