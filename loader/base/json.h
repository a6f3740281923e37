/* Writes one JSON document, indented, as it goes.
 *
 *     json out = {.stream = stdout};
 *     json_begin_object(&out, NULL);
 *     json_integer(&out, "schema", 1);
 *     json_end_object(&out);
 *
 * `key` is NULL for the document itself and for the items of an array. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

typedef struct json {
    FILE *stream;
    int depth;
    bool has_items;   /* the innermost open object or array is not empty */
    string_vec homes; /* directories that are written as "~" wherever a path starts with one */
} json;

void json_begin_object(json *out, const char *key);
void json_end_object(json *out);
void json_begin_array(json *out, const char *key);
void json_end_array(json *out);

/* NULL gives null. A control character is written \uNNNN, and a byte that is not UTF-8 as the four
 * characters \xNN, since JSON has no way to hold it. */
void json_string(json *out, const char *key, const char *value);
void json_integer(json *out, const char *key, int64_t value);
void json_real(json *out, const char *key, double value); /* finite; written with 15 digits */
void json_bool(json *out, const char *key, bool value);
void json_null(json *out, const char *key);
void json_strings(json *out, const char *key, const string_vec *values);
void json_integers(json *out, const char *key, const long *values, size_t count); /* on one line */

#endif
