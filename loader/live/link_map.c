#include "live/link_map.h"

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

/* What follows the table of dynamic entries, whose size varies. */
typedef struct map_middle {
    const Elf64_Phdr *segments;
    uintptr_t entry;
    uint16_t segment_count, dynamic_count;
    const void
        *members; /* of the object's scope. Another thread may free the list, so it is not read */
    unsigned member_count;
} map_middle;

/* The program's scope is the global one. Its link_map points to it further on, as one that the
 * program searches. */
READS_LINK_MAPS size_t link_map_count_global(const struct link_map *program,
                                             const struct dl_phdr_info *info)
{
    const uintptr_t *words = (const uintptr_t *)program;
    const uintptr_t size = (uintptr_t)first_name(program) - (uintptr_t)program;
    const map_middle *middle = NULL;
    for (size_t i = 0; size <= LARGEST_LINK_MAP && i < size / sizeof *words; i++) {
        if (!middle && words[i] == (uintptr_t)info->dlpi_phdr)
            middle = (const map_middle *)&words[i];
        else if (middle && words[i] == (uintptr_t)&middle->members)
            return middle->segment_count == info->dlpi_phnum ? middle->member_count : 0;
    }
    return 0;
}
