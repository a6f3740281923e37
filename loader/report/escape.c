#include "report/escape.h"

#include "base/spelling.h"

const char *escape_text(arena *memory, const char *printable, escape_table spellings)
{
    text out = {.memory = memory};
    const char *backslash = spellings['\\'] ? spellings['\\'] : "\\";
    for (const char *at = printable; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (text_starts(at, "\xef\xbf\xbe") || text_starts(at, "\xef\xbf\xbf")) {
            at += 2;
            text_add(&out, "%sxef%sxbf%sx%02x", backslash, backslash, backslash,
                     (unsigned char)*at);
        } else if (byte < 0x80 && spellings[byte]) {
            text_add(&out, "%s", spellings[byte]);
        } else {
            text_append(&out, at, 1);
        }
    }
    return text_string(&out);
}

const char *escape_path(arena *memory, const char *path)
{
    text out = {.memory = memory};
    while (*path) {
        const size_t plain = name_span(path, "/-._~");
        text_append(&out, path, plain);
        path += plain;
        if (*path)
            text_add(&out, "%%%02X", (unsigned char)*path++);
    }
    return text_string(&out);
}
