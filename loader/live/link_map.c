#include "live/link_map.h"

#include <stddef.h>
#include <stdint.h>

/* What has followed the public members since glibc 2.4. */
typedef struct longer_map {
    struct link_map shown;
    const struct link_map *itself;
    Lmid_t space;
    const link_map_name *names;
} longer_map;

enum {
    LARGEST_LINK_MAP = 4096
};

READS_LINK_MAPS static const link_map_name *first_name(const struct link_map *object)
{
    const longer_map *longer = (const longer_map *)object;
    return longer->itself == object ? longer->names : NULL;
}

READS_LINK_MAPS const link_map_name *link_map_later_names(const struct link_map *object)
{
    const link_map_name *first = first_name(object);
    return first ? first->next : NULL;
}

/* A link_map lists the scopes that its object searches. A scope is a member of its root's link_map,
 * at one offset in all. So the object's own scope, just ahead of the namespace's global one, shows
 * as two such pointers in a row. The first name is stored right behind the link_map. */
READS_LINK_MAPS bool link_map_is_deepbound(const struct link_map *object)
{
    const uintptr_t own = (uintptr_t)object, size = (uintptr_t)first_name(object) - own;
    const struct link_map *first = object;
    while (first->l_prev)
        first = first->l_prev;
    if (first == object || size > LARGEST_LINK_MAP)
        return false;
    const uintptr_t *words = (const uintptr_t *)object;
    for (size_t i = sizeof(longer_map) / sizeof *words; i + 1 < size / sizeof *words; i++)
        if (words[i] - own < size && words[i + 1] - (uintptr_t)first == words[i] - own)
            return true;
    return false;
}
