/* Reads three facts from the private part of a link_map, for which ld.so has no call. Each is
 * checked against the link_map itself, so a glibc that lays it out otherwise gives no answer. The
 * caller holds the lock of dl_iterate_phdr. */
#ifndef LIVE_LINK_MAP_H
#define LIVE_LINK_MAP_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* ThreadSanitizer cannot see the loader's lock, which orders these reads. */
#define READS_LINK_MAPS __attribute__((no_sanitize("thread")))

/* ld.so's list of the names that lead to one object. */
typedef struct link_map_name {
    const char *name;
    const struct link_map_name *next;
} link_map_name;

/* Returns the names that the object was asked for by after its first, as happens when several links
 * lead to one file. Its soname may be among them. NULL if there are none. */
const link_map_name *link_map_later_names(const struct link_map *object);

/* Returns whether the object was the root of a dlopen with RTLD_DEEPBIND. */
bool link_map_is_deepbound(const struct link_map *object);

/* Returns the number of objects in the global scope, or 0 for no answer. `info` is the program's.
 */
size_t link_map_count_global(const struct link_map *program, const struct dl_phdr_info *info);

#endif
