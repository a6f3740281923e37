/* Strings in an arena. No function here returns NULL: when memory runs out it returns "" or the
 * text so far, and the arena's `failed` says so. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

const char *text_copy(arena *memory, const char *string);
const char *text_slice(arena *memory, const char *start, size_t length);
PRINTF_LIKE(2, 3) const char *text_format(arena *memory, const char *format, ...);
PRINTF_LIKE(2, 0) const char *text_vformat(arena *memory, const char *format, va_list arguments);

const char *text_hex(arena *memory, const unsigned char *bytes, size_t size);

/* Returns the strings end to end. Every start of every rank makes several names for each component,
 * and printf would be a fifth of its instructions. */
#define TEXT_CONCAT(memory, ...) text_concat(memory, (const char *const[]){__VA_ARGS__, NULL})
const char *text_concat(arena *memory, const char *const *pieces);

/* Returns the pieces between any of `separators`, empty ones too. */
string_vec text_split(arena *memory, const char *string, const char *separators);

/* A string that grows. Start with `text line = {.memory = memory};`. */
typedef struct text {
    arena *memory;
    char *bytes;
    size_t length, capacity;
} text;

void text_append(text *buffer, const char *bytes, size_t length);
PRINTF_LIKE(2, 3) void text_add(text *buffer, const char *format, ...);
const char *text_string(const text *buffer);

/* Returns a stream that appends to the text, until it is closed; NULL if memory ran out. */
FILE *text_open(text *buffer);

/* Either string may be NULL. This and text_starts() are inline since they run for every symbol, and
 * most calls end at the first byte. */
static inline bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}

static inline bool text_starts(const char *string, const char *prefix)
{
    for (; *prefix && *prefix == *string; prefix++)
        string++;
    return !*prefix;
}

bool text_ends(const char *string, const char *suffix);
/* Returns what follows the first of the prefixes that `string` has, or NULL. */
const char *text_after_any(const char *string, const string_vec *prefixes);

bool is_among(const char *name, const string_vec *names);
int text_compare(const void *a, const void *b); /* for sorting a string_vec */

const char *path_name(const char *path); /* what follows the last slash */
const char *path_directory(arena *memory, const char *path);
const char *path_explicit(arena *memory, const char *path); /* with a slash, as dlopen wants */
const char *path_join(arena *memory, const char *directory, const char *name);

/* Returns the length of the valid UTF-8 character at `string`, or 0 if there is none. */
size_t utf8_decode(const char *string, uint32_t *character);

/* Returns true if a terminal would act on the character: a control, or one that reorders text. */
bool utf8_is_control(uint32_t character);

/* Copies `string` with control characters and invalid bytes spelt \xNN. What does not fit is cut at
 * a whole character and marked "...". `size` is at least 4. */
void text_escape_into(char *out, size_t size, const char *string);

/* Returns the whole string, escaped as text_escape_into() does. */
const char *text_printable(arena *memory, const char *string);

#endif
