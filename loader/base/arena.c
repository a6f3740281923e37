#include "base/arena.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* With ARENA_UNPOOLED each allocation is a block of its own, so that a sanitizer sees its bounds
 * and a test can fail it. */
#ifdef ARENA_UNPOOLED
enum {
    POOLED = false,
    GRAIN = 1
};
#else
enum {
    POOLED = true,
    GRAIN = alignof(max_align_t)
};
#endif

/* Blocks double until the arena is large. From then on they are huge pages, if the system has any:
 * faulting small ones in would take a third of the time of a check. */
enum {
    SMALLEST_BLOCK = 2048,
    LARGE_ARENA = 1 << 18,
    LARGE_BRIEF_ARENA = 1 << 24,
    HUGE_PAGE = 1 << 21
};

/* Every block is from malloc, so that a leak checker can follow the chain. */
struct arena_block {
    struct arena_block *older;
    char *mapping; /* huge pages that are used in place of `bytes`, or NULL */
    size_t size;
    alignas(max_align_t) char bytes[];
};

static char *map_huge_pages(size_t size)
{
    char *start =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    const size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + size, HUGE_PAGE - lead);
    madvise(start + lead, size, MADV_HUGEPAGE);
    return start + lead;
}

static char *take_from_pool(arena_pool *pool)
{
    char *page = NULL;
    for (size_t i = 0; pool && !page && i < COUNT_OF(pool->pages); i++)
        page = atomic_exchange(&pool->pages[i], NULL);
    return page;
}

void arena_pool_trim(arena_pool *pool)
{
    for (char *page; !pool->users && (page = take_from_pool(pool));)
        munmap(page, HUGE_PAGE);
}

static void unmap_block(arena_pool *pool, const struct arena_block *block)
{
    char *page = block->mapping;
    if (pool && block->size == HUGE_PAGE && madvise(page, HUGE_PAGE, MADV_FREE) == 0) {
        for (size_t i = 0; page && i < COUNT_OF(pool->pages); i++)
            page = atomic_exchange(&pool->pages[i], page);
        arena_pool_trim(pool);
    }
    if (page)
        munmap(page, block->size);
}

/* Allocates from a new block. Later allocations use the old or the new, whichever has more left. */
static char *take_from_new_block(arena *memory, size_t bytes)
{
    char *spare = bytes <= HUGE_PAGE ? take_from_pool(memory->pool) : NULL;
    const bool large =
        spare ||
        (POOLED && memory->total + bytes > (memory->is_brief ? LARGE_BRIEF_ARENA : LARGE_ARENA));
    const size_t doubled = POOLED ? memory->total + SMALLEST_BLOCK : 0;
    const size_t size = large             ? (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE
                        : bytes < doubled ? doubled
                                          : bytes;
    struct arena_block *block = malloc(sizeof *block + (large ? 0 : size));
    char *start = spare ? spare : !block ? NULL : large ? map_huge_pages(size) : block->bytes;
    if (!start || !block) {
        if (spare)
            munmap(spare, HUGE_PAGE);
        free(block);
        memory->failed = true;
        return NULL;
    }
    *block = (struct arena_block){memory->blocks, large ? start : NULL, size};
    memory->blocks = block;
    memory->total += size;
    if (size - bytes > memory->left) {
        memory->next = start + bytes;
        memory->left = size - bytes;
    }
    return start;
}

void *arena_alloc_unset(arena *memory, size_t size)
{
    if (size > SIZE_MAX / 2) {
        memory->failed = true;
        return NULL;
    }
    const size_t bytes = size ? (size + GRAIN - 1) / GRAIN * GRAIN : GRAIN;
    if (bytes > memory->left)
        return take_from_new_block(memory, bytes);
    memory->next += bytes;
    memory->left -= bytes;
    return memory->next - bytes;
}

void *arena_alloc(arena *memory, size_t count, size_t size)
{
    size_t bytes;
    void *start =
        arena_alloc_unset(memory, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
    return start ? memset(start, 0, bytes) : NULL;
}

arena *arena_child(arena *parent, size_t number)
{
    for (arena **link = &parent->child;; link = &(*link)->sibling, number--) {
        /* The padding keeps two threads' arenas out of one cache line. */
        if (!*link)
            *link = ARENA_ARRAY(parent, arena, 3);
        if (!*link || !number)
            return *link;
    }
}

void arena_gather_failures(arena *parent)
{
    for (const arena *child = parent->child; child; child = child->sibling)
        parent->failed |= child->failed;
}

void arena_free(arena *memory)
{
    for (arena *child = memory->child, *next; child; child = next) {
        next = child->sibling;
        arena_free(child);
    }
    /* The arena itself may live in one of its blocks. */
    struct arena_block *block = memory->blocks;
    arena_pool *pool = memory->pool;
    *memory = (arena){0};
    while (block) {
        struct arena_block *older = block->older;
        if (block->mapping)
            unmap_block(pool, block);
        free(block);
        block = older;
    }
}

void *arena_enlarge(arena *memory, void *items, size_t count, size_t *capacity, size_t size)
{
    const size_t larger = count ? count * 2 : 4;
    void *copy = arena_alloc_unset(memory, larger <= SIZE_MAX / size ? larger * size : SIZE_MAX);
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
