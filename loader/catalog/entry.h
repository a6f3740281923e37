/* A catalog and its entries, as plain data. catalog.h builds them. */
#ifndef CATALOG_ENTRY_H
#define CATALOG_ENTRY_H

#include "catalog/globals.h"
#include "catalog/inventory.h"
#include "config/list.h"

/* Whether a component may be loaded. The catalog is sorted in this order. */
typedef enum standing {
    STANDING_WANTED,
    STANDING_UNMET, /* it requires a framework that can give it no module */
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
    bool unshared; /* by MCALOAD_UNSHARED */
    int interface_version, oldest_interface_version; /* only if it is `declared` */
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
    /* Sound options. With NULL, the framework is as its declaration says, and without one of those
     * it takes any interface version. */
    const mcaload_framework_options *host;
    const void *declared_in; /* NULL, or an address in the file that may declare it */
} catalog_request;

#endif
