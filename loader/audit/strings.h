/* The little of <string.h> that the auditors need. They link no C library. */
#ifndef AUDIT_STRINGS_H
#define AUDIT_STRINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns what follows `prefix`, or NULL if the string does not start with it. */
static inline const char *string_after(const char *string, const char *prefix)
{
    while (*prefix)
        if (*string++ != *prefix++)
            return NULL;
    return string;
}

/* Either string may be NULL. */
static inline bool string_equal(const char *a, const char *b)
{
    const char *rest = a && b ? string_after(a, b) : NULL;
    return rest ? !*rest : a == b;
}

static inline size_t string_length(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

/* The hash function of DT_GNU_HASH tables. */
static inline uint32_t string_hash(const char *string)
{
    uint32_t hash = 5381;
    while (*string)
        hash = hash * 33 + (unsigned char)*string++;
    return hash;
}

static inline const char *string_file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

/* Ends `string` at its first `mark`. Returns what follows the mark, or NULL if there is none. */
static inline char *string_cut(char *string, char mark)
{
    for (; *string; string++)
        if (*string == mark) {
            *string = '\0';
            return string + 1;
        }
    return NULL;
}

static inline char hex_digit(unsigned value)
{
    return "0123456789abcdef"[value & 15];
}

/* Returns -1 for anything but a hexadecimal digit. */
static inline int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

enum {
    STRING_MOST_DIGITS = 20
};

/* Copies `string` to `at`, and returns the address of the NUL that ends the copy. */
static inline char *string_write(char *at, const char *string)
{
    while ((*at = *string++))
        at++;
    return at;
}

/* Writes `number` in decimal, and returns the address of the NUL after it. */
static inline char *string_write_number(char *at, size_t number)
{
    size_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        *at++ = (char)('0' + number / unit % 10);
    *at = '\0';
    return at;
}

#endif
