/* Which components exist, going by file names or an index: no component's file is touched here. */
#ifndef CATALOG_INVENTORY_H
#define CATALOG_INVENTORY_H

#include "catalog/index_format.h"
#include "config/param.h"

typedef struct builtin {
    const mcaload_component *entry;
    manifest described;
    const struct builtin *older;
} builtin;

typedef struct component_file {
    const char *framework, *name;
    const char *path; /* NULL for a built-in */
    const builtin *linked;
    size_t precedence; /* 0 for a built-in, else 1 + its directory's place; the lower wins */
    const index_entry *indexed; /* what its directory's index says; NULL if it must be read */
} component_file;

typedef struct inventory {
    string_vec directories;    /* the component path, made absolute */
    VEC(component_file) files; /* by framework, name and precedence */
    string_vec frameworks;     /* sorted */
} inventory;

/* Only the framework and the name; both NULL unless the file is named mca_<framework>_<name>.so. */
component_file inventory_parse_name(arena *memory, const char *file);

/* A directory that cannot be read is skipped, with a warning, as is an index that is no good. */
inventory inventory_scan(arena *memory, const param *component_path, const builtin *builtins,
                         string_vec *warnings);

/* The files of one directory, as it is spelt, whatever its index says. Gives an errno value. */
int inventory_list_directory(arena *memory, const char *directory, inventory *found,
                             index_stamp *stamp);

/* Adds a directory's files as a host finds them, unsorted. Gives an errno value, and sets `ignored`
 * to why its index was not used, reading on from the index's name, or to NULL. */
int inventory_add_directory(arena *memory, inventory *found, const char *directory,
                            const char **ignored);

#endif
