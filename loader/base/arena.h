/* Memory that is freed all at once, and growing arrays in it.
 *
 * A failed allocation returns NULL and sets `failed` for good. So code that builds something large
 * may skip what it could not allocate, provided that its caller tests `failed` before it trusts the
 * result. An arena belongs to one thread at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A few huge pages that arenas on any thread pass on to later ones, since clearing a new one takes
 * longer than most loads. The kernel may take them back meanwhile. All zeroes is an unused pool. */
typedef struct arena_pool {
    _Atomic(char *) pages[4];
    _Atomic size_t users; /* with none, it keeps nothing */
} arena_pool;

/* Gives the pool's pages back, unless it has users. */
void arena_pool_trim(arena_pool *pool);

/* All zeroes is an empty arena. */
typedef struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
    size_t total;
    struct arena *child, *sibling; /* its first child, and its parent's next */
    arena_pool *pool;              /* may be NULL */
    bool failed;
    bool is_brief; /* it is one of many that are soon freed, so malloc can reuse its blocks */
} arena;

/* Returns zeroed memory, aligned for any type. */
void *arena_alloc(arena *memory, size_t count, size_t size);
void *arena_alloc_unset(arena *memory, size_t size); /* not zeroed, for a buffer to be filled */
void arena_free(arena *memory);

/* Returns the child of that number, which is made on first use; NULL if memory ran out. A child is
 * an arena for another thread, and is freed with its parent. */
arena *arena_child(arena *parent, size_t number);

/* Makes the arena fail if a child has. No thread may be using one. */
void arena_gather_failures(arena *parent);

#define ARENA_NEW(memory, type) ((type *)arena_alloc(memory, 1, sizeof(type)))
#define ARENA_ARRAY(memory, type, count) ((type *)arena_alloc(memory, count, sizeof(type)))

/* All zeroes is an empty array. Growing moves the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(const char *) string_vec;

/* Returns a larger copy of a full array, or `items` if memory ran out. */
void *arena_enlarge(arena *memory, void *items, size_t count, size_t *capacity, size_t size);

static inline void *arena_grow(arena *memory, void *items, size_t count, size_t *capacity,
                               size_t size)
{
    return count < *capacity ? items : arena_enlarge(memory, items, count, capacity, size);
}

/* Gives an empty array room for `room` items at once, so that filling it copies nothing. */
#define VEC_RESERVE(memory, vec, room)                                                             \
    ((vec)->items = arena_alloc(memory, room, sizeof *(vec)->items),                               \
     (vec)->capacity = (vec)->items ? (room) : 0)

/* Appends a value; false if memory ran out. Evaluates `vec` several times. */
#define VEC_PUSH(memory, vec, ...)                                                                 \
    ((vec)->items =                                                                                \
         arena_grow(memory, (vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items),   \
     (vec)->count < (vec)->capacity ? ((vec)->items[(vec)->count++] = (__VA_ARGS__), true)         \
                                    : false)

/* Declares `item` as a pointer to each item in turn. The array must not grow meanwhile. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(&*(vec)->items) item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

/* Keeps, in order, the items for which `condition` holds. The condition sees `item` as VEC_EACH
 * declares it, and must not read the rest of the array, which is being compacted. */
#define VEC_KEEP(item, vec, condition)                                                             \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        VEC_EACH(item, vec)                                                                        \
            if (condition)                                                                         \
                (vec)->items[kept_++] = *(item);                                                   \
        (vec)->count = kept_;                                                                      \
    } while (0)

/* Returns the item of a sorted array that equals `*key`, or NULL. */
#define VEC_FIND(vec, key, compare)                                                                \
    ((vec)->count ? bsearch(key, (vec)->items, (vec)->count, sizeof *(vec)->items, compare) : NULL)

#define VEC_SORT(vec, compare) sort_items((vec)->items, (vec)->count, sizeof *(vec)->items, compare)
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
