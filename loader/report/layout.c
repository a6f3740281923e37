#include "report/layout.h"

void layout_line(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = text_vformat(out->memory, format, arguments);
    va_end(arguments);
    text_add(out, "%s\n", text_printable(out->memory, line));
}

void layout_row(text *out, const char *label, const char *words)
{
    enum {
        INDENT = 11,
        WIDTH = 100 - INDENT
    };
    const char *rest = text_printable(out->memory, words);
    do {
        size_t length = strnlen(rest, WIDTH + 1);
        const char *gap = length > WIDTH ? memrchr(rest, ' ', WIDTH + 1) : NULL;
        if (length > WIDTH)
            length = gap && gap > rest ? (size_t)(gap - rest) : 1 + strcspn(rest + 1, " ");
        text_add(out, "  %-*s%.*s\n", INDENT - 2, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
        label = "";
    } while (*rest);
}
