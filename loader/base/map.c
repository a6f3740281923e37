#include "base/map.h"

#include "base/hash.h"

/* Keys are pointers and long paths, for which uthash's own function, a byte at a time, is slow. */
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)hash_bytes(key, length))
#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) arena_alloc(memory, 1, size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static struct map_entry *find(const map *table, const void *key, size_t length)
{
    struct map_entry *entry;
    HASH_FIND(hh, table->entries, key, (unsigned)length, entry);
    return entry;
}

static bool insert(arena *memory, map *table, const void *key, size_t length, void *value)
{
    struct map_entry *entry = arena_alloc(memory, 1, sizeof *entry + length);
    if (!entry)
        return false;
    entry->value = value;
    memcpy(entry->key, key, length);
    HASH_ADD_KEYPTR(hh, table->entries, entry->key, (unsigned)length, entry);
    return entry->hh.tbl != NULL;
}

void *map_get(const map *table, const void *key, size_t length)
{
    const struct map_entry *entry = find(table, key, length);
    return entry ? entry->value : NULL;
}

void *map_get_string(const map *table, const char *key)
{
    return map_get(table, key, strlen(key));
}

bool map_put(arena *memory, map *table, const void *key, size_t length, void *value)
{
    struct map_entry *entry = find(table, key, length);
    if (!entry)
        return insert(memory, table, key, length, value);
    entry->value = value;
    return true;
}

bool map_put_string(arena *memory, map *table, const char *key, void *value)
{
    return map_put(memory, table, key, strlen(key), value);
}

void *map_obtain(arena *memory, map *table, const void *key, size_t length, size_t size,
                 bool *fresh)
{
    void *value = map_get(table, key, length);
    const bool is_new = !value;
    if (is_new && (value = arena_alloc(memory, 1, size)) &&
        !map_put(memory, table, key, length, value))
        value = NULL;
    if (fresh)
        *fresh = is_new && value;
    return value;
}

bool map_add_string(arena *memory, map *table, const char *key)
{
    return map_add(memory, table, key, strlen(key));
}

bool map_add(arena *memory, map *table, const void *key, size_t length)
{
    return !find(table, key, length) && insert(memory, table, key, length, table);
}

void map_merge(arena *memory, map *table, const map *from)
{
    for (const struct map_entry *entry = from->entries; entry; entry = entry->hh.next)
        map_put(memory, table, entry->key, entry->hh.keylen, entry->value);
}
