#include "watch/bytes.h"

size_t bytes_length(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

char *bytes_copy(char *to, const char *from, size_t count)
{
    while (count--)
        *to++ = *from++;
    return to;
}

const char *bytes_after(const char *string, const char *prefix)
{
    for (; *prefix; prefix++, string++)
        if (*string != *prefix)
            return NULL;
    return string;
}

const char *bytes_setting(char *const *environment, const char *name)
{
    for (; *environment; environment++) {
        const char *rest = bytes_after(*environment, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}
