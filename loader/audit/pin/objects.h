/* What libmcaload-pin.so knows of its process: the objects, their builds and their dependencies. */
#ifndef AUDIT_PIN_OBJECTS_H
#define AUDIT_PIN_OBJECTS_H

#include "audit/maps.h"
#include "audit/pin/format.h"
#include "audit/tables.h"

/* A reference of a loaded object to a symbol that some pin names. */
typedef struct pin_site {
    Elf64_Sym *entry;
    Elf64_Sym original;
    const uintptr_t *slot; /* in the GOT, where ld.so puts the address; NULL if none is known */
    const pin_entry *pin;  /* the site's own pin, or else any pin of that symbol */
    bool is_own;           /* the pin names this build and this reference */
    const struct pin_object *definer; /* what the entry was last made for, or NULL */
    const char *obstacle;             /* why that definer would not do, or NULL */
} pin_site;

typedef struct pin_sites {
    pin_site *items;
    size_t count, capacity;
} pin_sites;

typedef struct pin_object {
    audit_map *map; /* NULL once the object is closed; this struct is then used again */
    Lmid_t space;
    const char *path;
    uint32_t soname_hash;
    dynamic_tables tables;
    struct pin_object *next;

    const pin_file *file;   /* the build that pins name, or NULL if it is none of them */
    bool is_namesake;       /* it has the name of such a build, and is not known to be it */
    const char *unreadable; /* why its build could not be told, or NULL */
    bool is_proxy;          /* it has the name and symbols of another namespace's file */

    bool is_start_up;
    bool loading;  /* ld.so has not relocated it yet */
    bool searched; /* for its sites */
    pin_sites sites;

    struct pin_object *next_dependency; /* see pin_objects_chain_dependencies() */
    uint64_t visit;
} pin_object;

typedef struct pin_progress {
    uint64_t search; /* the last search for sites in which the pin was given one */
    size_t site;     /* the index of that site */
    bool in_force;   /* the pin has been applied, and other files may share it */
    bool reported;
} pin_progress;

typedef struct pin_process {
    pin_set set;
    pin_progress *progress;    /* for each pin */
    pin_object *objects;       /* in load order, so the program is the first */
    uint64_t searches, visits; /* counters, for marks that need no clearing */
    size_t in_force;           /* the number of pins in force */
} pin_process;

static inline pin_progress *pin_progress_of(const pin_process *process, const pin_entry *pin)
{
    return &process->progress[pin - process->set.pins];
}

/* Appends an object and finds its build. `path` must last as long. NULL if memory ran out. */
const pin_object *pin_objects_add(pin_process *process, audit_map *map, Lmid_t space,
                                  const char *path);

/* Returns the object of a link map, or NULL. */
pin_object *pin_objects_find(const pin_process *process, audit_map *map);

/* Whether the object goes by the name that the pins have for this file, whichever build it is. */
bool pin_object_is_named(const pin_object *object, const pin_file *file);

/* Chains the tree of `root`, as far as it is mapped, through `next_dependency`. ld.so keeps exactly
 * these objects for as long as it keeps `root`. The next two functions need the chain. */
void pin_objects_chain_dependencies(pin_process *process, pin_object *root);

/* Returns the member of the tree that is this build, or a proxy in its place; or NULL. */
const pin_object *pin_objects_find_dependency(const pin_process *process, const pin_object *root,
                                              const pin_file *file);

/* Whether a member of the tree needs a file of this name, and none has been mapped. If so at the
 * end of a load, that load has failed. */
bool pin_objects_lack_dependency(const pin_process *process, const pin_object *root,
                                 const pin_file *file);

/* Whether the program has its own copy of this variable of `definer`: by a copy relocation, or as
 * C++ makes one from the header of a library that it links. */
bool pin_objects_is_copied(const pin_process *process, const pin_object *definer,
                           const Elf64_Sym *variable);

#endif
