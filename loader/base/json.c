#include "base/json.h"

#include "base/spelling.h"

#include <inttypes.h>

/* The stream's owner finds failed writes from its error flag. */
static void put(json *out, const char *bytes)
{
    (void)fputs(bytes, out->stream);
}

static bool is_in_a_name(const char *at)
{
    return name_span((char[]){*at, '\0'}, NAME_PUNCTUATION "+~") || (unsigned char)*at > 0x7f;
}

/* Returns the length of the home directory that starts a path at `at`, or 0. */
static size_t home_length(const json *out, const char *start, const char *at)
{
    if (*at != '/' || (at > start && is_in_a_name(at - 1)))
        return 0;
    VEC_EACH(home, &out->homes)
        if (text_starts(at, *home) && !is_in_a_name(at + strlen(*home)))
            return strlen(*home);
    return 0;
}

static void put_quoted(json *out, const char *string)
{
    put(out, "\"");
    for (const char *start = string; *string;) {
        uint32_t character = 0;
        const size_t home = home_length(out, start, string);
        const size_t length = home ? home : utf8_decode(string, &character);
        if (home)
            put(out, "~");
        else if (!length)
            (void)fprintf(out->stream, "\\\\x%02x", (unsigned char)*string);
        else if (utf8_is_control(character))
            (void)fprintf(out->stream, "\\u%04" PRIx32, character);
        else if (character == '"' || character == '\\')
            (void)fprintf(out->stream, "\\%c", *string);
        else
            (void)fwrite(string, 1, length, out->stream);
        string += length ? length : 1;
    }
    put(out, "\"");
}

static void new_line(json *out)
{
    (void)fprintf(out->stream, "\n%*s", out->depth * 2, "");
}

static void begin_item(json *out, const char *key)
{
    if (out->has_items)
        put(out, ",");
    if (out->depth)
        new_line(out);
    out->has_items = true;
    if (key) {
        put_quoted(out, key);
        put(out, ": ");
    }
}

static void begin(json *out, const char *key, const char *bracket)
{
    begin_item(out, key);
    put(out, bracket);
    out->depth++;
    out->has_items = false;
}

static void end(json *out, const char *bracket)
{
    out->depth--;
    if (out->has_items)
        new_line(out);
    put(out, bracket);
    out->has_items = true;
    if (!out->depth)
        put(out, "\n");
}

void json_begin_object(json *out, const char *key)
{
    begin(out, key, "{");
}

void json_end_object(json *out)
{
    end(out, "}");
}

void json_begin_array(json *out, const char *key)
{
    begin(out, key, "[");
}

void json_end_array(json *out)
{
    end(out, "]");
}

void json_string(json *out, const char *key, const char *value)
{
    begin_item(out, key);
    if (value)
        put_quoted(out, value);
    else
        put(out, "null");
}

void json_integer(json *out, const char *key, int64_t value)
{
    begin_item(out, key);
    (void)fprintf(out->stream, "%" PRId64, value);
}

void json_real(json *out, const char *key, double value)
{
    begin_item(out, key);
    (void)fprintf(out->stream, "%.15g", value);
}

void json_bool(json *out, const char *key, bool value)
{
    begin_item(out, key);
    put(out, value ? "true" : "false");
}

void json_null(json *out, const char *key)
{
    json_string(out, key, NULL);
}

void json_strings(json *out, const char *key, const string_vec *values)
{
    json_begin_array(out, key);
    VEC_EACH(value, values)
        json_string(out, NULL, *value);
    json_end_array(out);
}

void json_integers(json *out, const char *key, const long *values, size_t count)
{
    begin_item(out, key);
    put(out, "[");
    for (size_t i = 0; i < count; i++)
        (void)fprintf(out->stream, "%s%ld", i ? ", " : "", values[i]);
    put(out, "]");
}
