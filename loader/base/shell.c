#include "base/shell.h"

#include "base/words.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%="

const char *shell_quote(arena *memory, const char *word)
{
    if (*word && !word[strspn(word, PLAIN)])
        return word;
    const string_vec pieces = text_split(memory, word, "'");
    return text_format(memory, "'%s'", words_join(memory, &pieces, "'\\''"));
}
