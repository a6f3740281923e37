#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* With ARENA_UNPOOLED each allocation is a block of its own, so that a sanitizer sees its bounds
 * and a test can fail it. */
#ifdef ARENA_UNPOOLED
enum {
    SMALLEST_BLOCK = 0,
    LARGEST_BLOCK = 0,
    GRAIN = 1
};
#else
enum {
    SMALLEST_BLOCK = 2048,
    LARGEST_BLOCK = 1 << 20,
    GRAIN = alignof(max_align_t)
};
#endif

struct arena_block {
    struct arena_block *older;
    alignas(max_align_t) char bytes[];
};

static char *add_block(arena *memory, size_t size)
{
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block) {
        memory->failed = true;
        return NULL;
    }
    block->older = memory->blocks;
    memory->blocks = block;
    memory->total += size;
    return block->bytes;
}

static char *take(arena *memory, size_t bytes)
{
    if (bytes > memory->left) {
        size_t pooled = memory->total + SMALLEST_BLOCK;
        pooled = pooled > LARGEST_BLOCK ? LARGEST_BLOCK : pooled;
        if (bytes > pooled / 4)
            return add_block(memory, bytes);
        char *fresh = add_block(memory, pooled);
        if (!fresh)
            return NULL;
        memory->next = fresh;
        memory->left = pooled;
    }
    memory->next += bytes;
    memory->left -= bytes;
    return memory->next - bytes;
}

void *arena_alloc_unset(arena *memory, size_t size)
{
    if (size > SIZE_MAX / 2) {
        memory->failed = true;
        return NULL;
    }
    return take(memory, size ? (size + GRAIN - 1) / GRAIN * GRAIN : GRAIN);
}

void *arena_alloc(arena *memory, size_t count, size_t size)
{
    size_t bytes;
    void *start =
        arena_alloc_unset(memory, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
    return start ? memset(start, 0, bytes) : NULL;
}

void arena_free(arena *memory)
{
    /* The arena itself may live in one of its blocks. */
    struct arena_block *block = memory->blocks;
    *memory = (arena){0};
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void *arena_grow(arena *memory, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    const size_t larger = count ? count * 2 : 4;
    void *copy = arena_alloc(memory, larger, size);
    if (!copy)
        return items;
    if (count)
        memcpy(copy, items, count * size);
    *capacity = larger;
    return copy;
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
