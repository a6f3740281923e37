#include "base/words.h"

string_vec words_split(arena *memory, const char *string, const char *separators)
{
    string_vec words = text_split(memory, string, separators);
    VEC_KEEP(word, &words, **word);
    return words;
}

const char *words_join(arena *memory, const string_vec *words, const char *separator)
{
    text joined = {.memory = memory};
    for (size_t i = 0; i < words->count; i++)
        text_add(&joined, "%s%s", i ? separator : "", words->items[i]);
    return text_string(&joined);
}

const char *words_count(arena *memory, size_t count, const char *noun)
{
    return text_format(memory, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *words_list(arena *memory, const string_vec *words, size_t most)
{
    text list = {.memory = memory};
    for (size_t i = 0; i < words->count && i < most; i++)
        text_add(&list, "%s%s",
                 i == 0                  ? ""
                 : i + 1 == words->count ? " and "
                                         : ", ",
                 words->items[i]);
    if (most < words->count)
        text_add(&list, " and %zu more", words->count - most);
    return text_string(&list);
}

bool words_have(const char *list, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return !strchr(word, ' ');
    return false;
}
