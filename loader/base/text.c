#include "base/text.h"

#include <stdio.h>

const char *text_slice(arena *memory, const char *start, size_t length)
{
    char *copy = arena_alloc_unset(memory, length + 1);
    if (!copy)
        return "";
    copy[length] = '\0';
    return memcpy(copy, start, length);
}

const char *text_copy(arena *memory, const char *string)
{
    return text_slice(memory, string, strlen(string));
}

const char *text_vformat(arena *memory, const char *format, va_list arguments)
{
    char small[256];
    va_list retry;
    va_copy(retry, arguments);
    const int length = vsnprintf(small, sizeof small, format, arguments);
    char *result = length < 0 ? NULL : ARENA_ARRAY(memory, char, (size_t)length + 1);
    if (result && (size_t)length < sizeof small)
        memcpy(result, small, (size_t)length);
    else if (result)
        (void)vsnprintf(result, (size_t)length + 1, format, retry);
    va_end(retry);
    return result ? result : "";
}

const char *text_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *result = text_vformat(memory, format, arguments);
    va_end(arguments);
    return result;
}

const char *text_hex(arena *memory, const unsigned char *bytes, size_t size)
{
    char *digits = ARENA_ARRAY(memory, char, 2 * size + 1);
    for (size_t i = 0; digits && i < 2 * size; i++)
        digits[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return digits ? digits : "";
}

const char *text_concat(arena *memory, const char *const *pieces)
{
    size_t size = 1;
    for (size_t i = 0; pieces[i]; i++)
        size += strlen(pieces[i]);
    char *joined = arena_alloc_unset(memory, size), *end = joined;
    for (size_t i = 0; joined && pieces[i]; i++)
        end = stpcpy(end, pieces[i]);
    return joined ? joined : "";
}

string_vec text_split(arena *memory, const char *string, const char *separators)
{
    string_vec pieces = {0};
    for (;;) {
        const size_t length = strcspn(string, separators);
        VEC_PUSH(memory, &pieces, text_slice(memory, string, length));
        if (!string[length])
            return pieces;
        string += length + 1;
    }
}

void text_append(text *buffer, const char *bytes, size_t length)
{
    if (buffer->length + length >= buffer->capacity) {
        const size_t capacity = (buffer->length + length) * 2 + 32;
        char *larger = ARENA_ARRAY(buffer->memory, char, capacity);
        if (!larger)
            return;
        buffer->bytes = memcpy(larger, text_string(buffer), buffer->length);
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void text_add(text *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *piece = text_vformat(buffer->memory, format, arguments);
    va_end(arguments);
    text_append(buffer, piece, strlen(piece));
}

const char *text_string(const text *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

static ssize_t write_to_text(void *buffer, const char *bytes, size_t length)
{
    text_append(buffer, bytes, length);
    return (ssize_t)length;
}

FILE *text_open(text *buffer)
{
    FILE *stream = fopencookie(buffer, "w", (cookie_io_functions_t){.write = write_to_text});
    buffer->memory->failed |= !stream;
    return stream;
}

bool text_ends(const char *string, const char *suffix)
{
    const size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

int text_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *text_after_any(const char *string, const string_vec *prefixes)
{
    VEC_EACH(prefix, prefixes)
        if (text_starts(string, *prefix))
            return string + strlen(*prefix);
    return NULL;
}

bool is_among(const char *name, const string_vec *names)
{
    VEC_EACH(each, names)
        if (text_equal(*each, name))
            return true;
    return false;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_directory(arena *memory, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : text_slice(memory, path, (size_t)(slash - path));
}

const char *path_explicit(arena *memory, const char *path)
{
    return strchr(path, '/') ? path : path_join(memory, ".", path);
}

const char *path_join(arena *memory, const char *directory, const char *name)
{
    return TEXT_CONCAT(memory, directory, text_ends(directory, "/") ? "" : "/", name);
}

size_t utf8_decode(const char *string, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80) {
        *character = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

bool utf8_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_escape_into(char *out, size_t size, const char *string)
{
    size_t used = 0, cut = 0;
    while (*string) {
        uint32_t character = 0;
        const size_t length = utf8_decode(string, &character);
        const bool plain = length && !utf8_is_control(character);
        const size_t needed = plain ? length : 4;
        if (used + needed >= size) {
            memcpy(out + cut, "...", 4);
            return;
        }
        if (plain)
            memcpy(out + used, string, length);
        else
            (void)snprintf(out + used, 5, "\\x%02x", (unsigned char)*string);
        string += plain ? length : 1;
        used += needed;
        if (used + 4 <= size)
            cut = used;
    }
    out[used] = '\0';
}

const char *text_printable(arena *memory, const char *string)
{
    const char *first_unusual = string;
    while (*first_unusual >= ' ' && *first_unusual <= '~')
        first_unusual++;
    const size_t size = (size_t)(first_unusual - string) + strlen(first_unusual) * 4 + 4;
    char *out = ARENA_ARRAY(memory, char, size);
    if (!out)
        return "";
    text_escape_into(out, size, string);
    return out;
}
