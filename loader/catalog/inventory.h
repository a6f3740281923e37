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

/* Returns the framework and the name in mca_<framework>_<name>.so; both NULL for another file. */
component_file inventory_parse_name(arena *memory, const char *file);

/* Finds the built-ins and the files of the component path. Skips, with a warning, a directory that
 * cannot be read and an index that is stale or damaged. */
inventory inventory_scan(arena *memory, const param *component_path, const builtin *builtins,
                         string_vec *warnings);

/* Lists the files of one directory, as it is spelt, without its index. Returns 0, or errno. */
int inventory_list_directory(arena *memory, const char *directory, inventory *found,
                             index_stamp *stamp);

/* Adds a directory's files as a host finds them, unsorted. Returns 0, or errno. Sets `ignored` to
 * NULL, or to why the index was not used, in words that follow its name. */
int inventory_add_directory(arena *memory, inventory *found, const char *directory,
                            const char **ignored);

#endif
