/* Strings put end to end. Every start of every rank makes several for every component, and printf
 * would be a fifth of its instructions. */
#ifndef CATALOG_JOINED_H
#define CATALOG_JOINED_H

#include "base/text.h"

/* Gives "" if memory ran out. */
static inline const char *joined(arena *memory, const char *const *pieces, size_t count)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(pieces[i]);
    char *whole = arena_alloc_unset(memory, size), *end = whole;
    for (size_t i = 0; whole && i < count; i++)
        end = stpcpy(end, pieces[i]);
    return whole ? whole : "";
}

#define JOINED(memory, ...)                                                                        \
    joined(memory, (const char *const[]){__VA_ARGS__},                                             \
           COUNT_OF(((const char *const[]){__VA_ARGS__})))

#endif
