/* Names, blanks and quotes as users type them. Nothing here depends on the host's locale. */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include "base/text.h"

/* What the name of a parameter or a component may hold besides letters and digits. Ours use only
 * the underscore; Open MPI allows the rest. */
#define NAME_PUNCTUATION "_-."

int ascii_lower(char letter);
int ascii_upper(char letter);
bool ascii_equal_in_any_case(const char *a, const char *b);
const char *in_lower_case(arena *memory, const char *string);

/* Counts the leading bytes that are letters, digits, or among `extra`. */
size_t name_span(const char *string, const char *extra);

/* Returns true if the string is not empty, and has only letters, digits and bytes of `extra`. */
bool is_name(const char *string, const char *extra);

/* Returns "coll" for "OMPI_MCA_coll", or `name` itself if it has no such prefix. */
const char *name_without_prefix(const char *name);

/* Returns the length of the blank at `at`, or 0. Blanks include those that arrive with text pasted
 * from a web page: non-breaking and zero-width spaces, and the byte-order mark. */
size_t blank_length(const char *at);
const char *skip_blanks(const char *at);
const char *trim_blanks(arena *memory, const char *string);

/* Returns the length of the quotation mark at `at`, or 0. Typographic marks count; `is_double`
 * tells double marks from single ones. */
size_t quote_length(const char *at, bool *is_double);

#endif
