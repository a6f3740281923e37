/* The little of <string.h> that this folder needs. libmcaload-pin.so links no C library. */
#ifndef PIN_BYTES_H
#define PIN_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What follows `prefix`, or NULL if the string does not start with it. */
static inline const char *pin_string_after(const char *string, const char *prefix)
{
    while (*prefix)
        if (*string++ != *prefix++)
            return NULL;
    return string;
}

/* Either may be NULL. */
static inline bool pin_string_equal(const char *a, const char *b)
{
    const char *rest = a && b ? pin_string_after(a, b) : NULL;
    return rest ? !*rest : a == b;
}

static inline size_t pin_string_length(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

/* The function of DT_GNU_HASH tables. */
static inline uint32_t pin_string_hash(const char *string)
{
    uint32_t hash = 5381;
    while (*string)
        hash = hash * 33 + (unsigned char)*string++;
    return hash;
}

static inline const char *pin_path_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

static inline char pin_hex_digit(unsigned value)
{
    return "0123456789abcdef"[value & 15];
}

/* -1 if it is no digit. */
static inline int pin_hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

enum {
    PIN_MOST_DIGITS = 20
};

/* These two end the string, and give the address of its end. */
static inline char *pin_string_write(char *at, const char *string)
{
    while ((*at = *string++))
        at++;
    return at;
}

static inline char *pin_number_write(char *at, size_t number)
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
