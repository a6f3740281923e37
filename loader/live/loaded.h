/* A table of every object in the main namespace, which one load keeps for the next. Most of what is
 * learnt about an object holds for as long as it is loaded, so each is read once. Unloading
 * anything starts the table anew. */
#ifndef LIVE_LOADED_H
#define LIVE_LOADED_H

#include "ldso/world.h"
#include "live/link_map.h"

/* Whether an object is in the global scope. */
typedef enum loaded_scope {
    SCOPE_UNKNOWN,
    SCOPE_UNCLEAR, /* one lookup was made, and could not tell */
    SCOPE_LOCAL,
    SCOPE_GLOBAL
} loaded_scope;

typedef VEC(struct loaded_object *) loaded_objects;

/* The objects that answer to one name, in load order, and the first object that links it. */
typedef struct loaded_name {
    loaded_objects bearers;
    struct loaded_object *needer;
} loaded_name;

/* What points into an object is followed only under the lock of dl_iterate_phdr, or while a handle
 * holds the object. */
typedef struct loaded_object {
    size_t number; /* its place in load order */
    elf_image image;
    const char *ldsos_path; /* ld.so's own string */
    const char *path;       /* a copy; "" for the program */
    const loaded_name *file_name;
    string_vec aliases; /* further names that ld.so knows it by */
    VEC(const loaded_name *) needs;
    const char *strings;
    uint64_t string_size;
    const uint32_t *symbol_hashes; /* DT_GNU_HASH, or NULL */
    loaded_scope scope;
    size_t chosen, shown; /* the numbers of the latest scan and view that had it */

    /* These are filled in on first use. */
    const elf_object *elf;
    const struct far_slots *far_slots;
    ldso_inode inode; /* of the file that it was loaded from */
    bool knows_effects;
    unsigned effects; /* of file_effects */
} loaded_object;

typedef struct loaded_table {
    arena memory;
    loaded_objects objects;
    size_t start_count; /* the first so many are those that the process started with */
    map names;
    size_t scans, views;
    size_t changes;              /* counts the times that an alias or a `scope` has changed */
    unsigned long long departed; /* the objects that were loaded, and are not in this namespace */
    size_t global_count;
    const char *program_path, *library_path; /* read on first use; the second may stay NULL */
    bool has_waste; /* it was started anew, and `memory` still has the older table */
} loaded_table;

/* Returns the table that the last load has left, or an empty one; NULL if memory ran out. It is the
 * caller's alone, until it is given back. */
loaded_table *loaded_take(void);
void loaded_give_back(loaded_table *table);

/* Returns an empty arena for one load, whose memory serves the next. */
arena loaded_scratch(void);

/* A table and that memory are kept only between these two calls, which nest. */
void loaded_begin_keeping(void);
void loaded_end_keeping(void);

/* Brings the table up to date. Call it from a callback of dl_iterate_phdr, with its argument. */
void loaded_update(loaded_table *table, const struct dl_phdr_info *first,
                   const struct link_map *program);

/* Returns what answers to the last part of a path, or NULL. */
const loaded_name *loaded_named(const loaded_table *table, const char *path);

/* Returns the object's tables, or NULL if they cannot be read. The caller holds the lock. */
const elf_object *loaded_read(loaded_table *table, loaded_object *object);

/* Returns a copy of a string of ld.so's. */
const char *loaded_copy_name(arena *memory, const volatile char *name);

/* Returns whether `name`, a string of ld.so's, equals `ours`. */
bool loaded_is_name(const char *ours, const volatile char *name);

#endif
