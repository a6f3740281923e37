#include "base/shell.h"

#include "base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%="

const char *shell_quote(arena *memory, const char *word)
{
    if (*word && !word[strspn(word, PLAIN)])
        return word;
    text quoted = {.memory = memory};
    for (; *word; word++)
        if (*word == '\'')
            text_add(&quoted, "'\\''");
        else
            text_append(&quoted, word, 1);
    return text_format(memory, "'%s'", text_string(&quoted));
}
