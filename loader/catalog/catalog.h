/* One framework's components: which are wanted, in what order, and with what parameters. Building
 * it reads manifests, or a directory's index, and loads nothing; an excluded file is not even
 * opened. */
#ifndef CATALOG_CATALOG_H
#define CATALOG_CATALOG_H

#include "catalog/globals.h"
#include "catalog/inventory.h"
#include "config/list.h"

/* Whether a component may be loaded. The catalog is sorted in this order. */
typedef enum standing {
    STANDING_WANTED,
    STANDING_DISABLED,
    STANDING_BROKEN,
    STANDING_EXCLUDED
} standing;

typedef struct catalog_entry {
    const char *name;
    const char *path; /* NULL for a built-in */
    const builtin *linked;
    string_vec hides; /* files of the same name, later on the path */
    standing standing;
    const char *reason;
    bool requested;             /* by an include list */
    size_t precedence;          /* as in the inventory */
    const index_entry *indexed; /* set if the index was believed, and the file has not been read */

    /* These three are set only if the manifest was read and is sound. */
    const manifest *described;
    int priority;
    param_vec params; /* priority, isolation, then its own */
} catalog_entry;

typedef struct catalog {
    const char *framework;
    bool declared; /* whether `params` has those that the host declares */
    component_list list;
    param list_param;
    param_vec params;           /* <framework>_base_*: verbose, then the host's */
    VEC(catalog_entry) entries; /* the wanted first, by priority and then by name */
    size_t wanted_count;
} catalog;

typedef struct catalog_request {
    const char *framework;
    const settings *all;
    const globals *global;
    const inventory *found;
    /* Sound options, or NULL to take any interface version, as the command must. */
    const mcaload_framework_options *host;
} catalog_request;

/* Builds a catalog, which points into whatever the request points to. Fails with
 * MCALOAD_ERR_SETTING on a bad value or list, and on an include list that names an unknown or
 * priority-0 component. */
mcaload_status catalog_build(arena *memory, const catalog_request *request, catalog *built,
                             string_vec *warnings, mcaload_error *error);

/* Fails with MCALOAD_ERR_COMPONENT if an include list names a broken component. */
mcaload_status catalog_check_requested(const catalog *built, mcaload_error *error);

/* Fails with MCALOAD_ERR_COMPONENT if the file differs from its index. Call it before loading. */
mcaload_status catalog_confirm(const catalog_entry *entry, mcaload_error *error);

/* Returns true if the first component comes first: by higher priority, and then by name. */
bool ranks_higher(int a, const char *a_name, int b, const char *b_name);

#endif
