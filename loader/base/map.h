/* A hash table from bytes to pointers, in an arena. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

/* All zeroes is an empty map. */
typedef struct map {
    struct map_entry *entries;
} map;

/* Returns the key's value, or NULL if the key is absent. */
void *map_get(const map *table, const void *key, size_t length);
void *map_get_string(const map *table, const char *key);

/* Copies the key, and replaces an earlier value. False if memory ran out. */
bool map_put(arena *memory, map *table, const void *key, size_t length, void *value);
bool map_put_string(arena *memory, map *table, const char *key, void *value);

/* Returns the key's value, which is `size` zeroed bytes if the key is new; NULL if memory ran out.
 * Sets `*fresh`, unless `fresh` is NULL, to whether the key was added. */
void *map_obtain(arena *memory, map *table, const void *key, size_t length, size_t size,
                 bool *fresh);

/* Uses the map as a set: true if the key was not in it, and now is. */
bool map_add(arena *memory, map *table, const void *key, size_t length);
bool map_add_string(arena *memory, map *table, const char *key);

/* Puts every entry of `from` into `table`. */
void map_merge(arena *memory, map *table, const map *from);

#endif
