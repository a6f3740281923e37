/* The objects of the process in load order, and which of them an object depends on. */
#ifndef PIN_OBJECTS_H
#define PIN_OBJECTS_H

#include "pin/format.h"
#include "pin/tables.h"

typedef struct pin_object {
    /* NULL once it is closed. At exit ld.so closes objects without its lock, so closing changes
     * nothing else, and a record's memory is used again but never given back. */
    const struct link_map *_Atomic map;
    Lmid_t space;
    const char *path, *name; /* the name is the path's last part */
    uint32_t name_hash, soname_hash;
    pin_tables tables;
    struct pin_object *next;

    const pin_file *file; /* the build that pins name, or NULL if it is none of them */
    bool stand_in;        /* a proxy, which has the name and symbols of another namespace's file */
    int protection;       /* of the pages of its symbols; -1 if they must not be touched */

    struct pin_site *sites; /* one for each pin of `file` */
    size_t site_bytes;
    bool loading; /* it has sites, and ld.so has not relocated it yet */

    struct pin_object *next_dependency; /* see pin_objects_link_dependencies() */
    uint64_t visit;
} pin_object;

/* All zeroes is an empty list. */
typedef struct pin_objects {
    pin_object *first;
    const pin_object *program; /* not the first, if another auditor was loaded after this one */
    pin_object *spare;         /* what is left of the last block of records */
    size_t spare_count;
    uint64_t visit;
} pin_objects;

/* `path` must last as long as the object. NULL if memory ran out. */
pin_object *pin_objects_add(pin_objects *objects, const struct link_map *map, Lmid_t space,
                            const char *path);
void pin_objects_close(const pin_objects *objects, const struct link_map *map);

/* Chains from `root`, through `next_dependency`, all that it needs directly or not and that is
 * mapped so far. ld.so keeps exactly these for as long as it keeps `root`. */
void pin_objects_link_dependencies(pin_objects *objects, pin_object *root);

/* Once that is done: the one that is this build, or a proxy in its place; NULL if none is. */
const pin_object *pin_objects_find_dependency(const pin_objects *objects, const pin_object *root,
                                              const pin_file *file);

/* Likewise: whether one of them needs a file of this name, and none has been mapped. */
bool pin_objects_await(const pin_objects *objects, const pin_object *root, const pin_file *file);

/* Whether the program has taken its own copy of this variable of `definer`. */
bool pin_objects_is_copied(const pin_objects *objects, const pin_object *definer,
                           const Elf64_Sym *variable);

#endif
