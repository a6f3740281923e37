#include "base/spelling.h"

int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int ascii_upper(char letter)
{
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

bool ascii_equal_in_any_case(const char *a, const char *b)
{
    while (*a && ascii_lower(*a) == ascii_lower(*b)) {
        a++;
        b++;
    }
    return !*a && !*b;
}

const char *in_lower_case(arena *memory, const char *string)
{
    char *lower = ARENA_ARRAY(memory, char, strlen(string) + 1);
    for (size_t i = 0; lower && string[i]; i++)
        lower[i] = (char)ascii_lower(string[i]);
    return lower ? lower : "";
}

static bool in_name(char byte, const char *extra)
{
    const int lower = ascii_lower(byte);
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || strchr(extra, byte);
}

size_t name_span(const char *string, const char *extra)
{
    size_t length = 0;
    while (string[length] && in_name(string[length], extra))
        length++;
    return length;
}

bool is_name(const char *string, const char *extra)
{
    return *string && !string[name_span(string, extra)];
}

const char *name_without_prefix(const char *name)
{
    const char *mark = strstr(name, "_MCA_");
    for (const char *at = name; mark && at < mark; at++)
        if (ascii_upper(*at) != *at)
            return name;
    return mark ? mark + strlen("_MCA_") : name;
}

size_t blank_length(const char *at)
{
    if (*at > ' ' && *at <= '~')
        return 0;
    uint32_t c = 0;
    const size_t length = utf8_decode(at, &c);
    const bool blank = c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 ||
                       (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x2060 || c == 0x3000 ||
                       c == 0xfeff;
    return blank ? length : 0;
}

const char *skip_blanks(const char *at)
{
    while (blank_length(at))
        at += blank_length(at);
    return at;
}

const char *trim_blanks(arena *memory, const char *string)
{
    const char *start = skip_blanks(string), *end = start;
    for (const char *at = start; *at; at = skip_blanks(end))
        end = at + 1;
    return text_slice(memory, start, (size_t)(end - start));
}

size_t quote_length(const char *at, bool *is_double)
{
    uint32_t c = 0;
    const size_t length = utf8_decode(at, &c);
    *is_double = c == '"' || (c >= 0x201c && c <= 0x201e);
    return *is_double || c == '\'' || (c >= 0x2018 && c <= 0x201a) ? length : 0;
}
