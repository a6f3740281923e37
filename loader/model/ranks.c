#include "model/ranks.h"

#include "base/text.h"

void ranks_add(arena *memory, rank_set *ranks, long rank)
{
    size_t at = ranks->count;
    while (at && ranks->items[at - 1] > rank)
        at--;
    if ((at && ranks->items[at - 1] == rank) || !VEC_PUSH(memory, ranks, rank))
        return;
    memmove(&ranks->items[at + 1], &ranks->items[at], (ranks->count - 1 - at) * sizeof rank);
    ranks->items[at] = rank;
}

void ranks_merge(arena *memory, rank_set *ranks, const rank_set *more)
{
    VEC_EACH(rank, more)
        ranks_add(memory, ranks, *rank);
}

const char *ranks_phrase(arena *memory, const rank_set *ranks)
{
    text phrase = {.memory = memory};
    text_add(&phrase, ranks->count == 1 ? "rank " : "ranks ");
    for (size_t first = 0, end = 0; first < ranks->count; first = end) {
        while (++end < ranks->count && ranks->items[end] == ranks->items[end - 1] + 1)
            continue;
        text_add(&phrase, "%s%ld", first ? "," : "", ranks->items[first]);
        if (end - first > 1)
            text_add(&phrase, "-%ld", ranks->items[end - 1]);
    }
    return text_string(&phrase);
}
