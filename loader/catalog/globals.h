/* The parameters that belong to no framework. */
#ifndef CATALOG_GLOBALS_H
#define CATALOG_GLOBALS_H

#include "config/param.h"

typedef struct globals {
    param component_path, param_files, isolation, verify;
} globals;

/* Resolves the global parameters. Fails on a bad value, and warns in `all` of misspelt names.
 * `default_path` is not copied; NULL means where mcaload's components are installed. */
mcaload_status globals_read(arena *memory, settings *all, const char *default_path, globals *read,
                            mcaload_error *error);

/* Returns true if the name is a global parameter, or is taken for a misspelling of one. */
bool globals_claim(const char *name);

#endif
