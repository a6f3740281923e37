/* Which components exist, going by file names alone: no component's file is touched here. */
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
} component_file;

typedef struct inventory_directory {
    const char *path;
    bool has_index;
    index_stamp stamp;
} inventory_directory;

typedef struct inventory {
    string_vec directories;          /* the component path, made absolute */
    VEC(inventory_directory) listed; /* one for each of those */
    VEC(component_file) files;       /* by framework, name and precedence */
    string_vec frameworks;           /* sorted */
} inventory;

/* Only the framework and the name; both NULL unless the file is named mca_<framework>_<name>.so. */
component_file inventory_parse_name(arena *memory, const char *file);

/* A directory that cannot be read is skipped, with a warning. */
inventory inventory_scan(arena *memory, const param *component_path, const builtin *builtins,
                         string_vec *warnings);

/* Of one directory, as it is spelt. Gives an errno value. */
int inventory_of_directory(arena *memory, const char *directory, inventory *found);

#endif
