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

/* How many leading bytes are letters, digits, or among `extra`. */
size_t name_span(const char *string, const char *extra);

/* Whether there is at least one byte, and all are letters, digits, or among `extra`. */
bool is_name(const char *string, const char *extra);

/* "coll" for "OMPI_MCA_coll"; `name` itself if it has no such prefix. */
const char *name_without_prefix(const char *name);

/* The length of the blank at `at`, or 0. Blanks include those that arrive with text pasted from a
 * web page: non-breaking and zero-width spaces, and the byte-order mark. */
size_t blank_length(const char *at);
const char *skip_blanks(const char *at);
const char *trim_blanks(arena *memory, const char *string);

/* The length of the quotation mark at `at`, or 0. Typographic marks count; `is_double` tells the
 * two families apart. */
size_t quote_length(const char *at, bool *is_double);

#endif
