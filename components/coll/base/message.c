#include "base/message.h"

/* The length of the printable character at `text`, or 0 for a control or malformed UTF-8. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    const size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < lowest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void compose(mcaload_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    for (unsigned char *at = (unsigned char *)error->message; *at;) {
        const size_t length = printable_length(at);
        if (length)
            at += length;
        else
            *at++ = '?';
    }
}
