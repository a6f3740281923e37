/* The parameters that belong to no framework. */
#ifndef CATALOG_GLOBALS_H
#define CATALOG_GLOBALS_H

#include "config/param.h"

typedef struct globals {
    param component_path, param_files, isolation, verify;
} globals;

/* Fails on a bad value, and adds a warning to `all` for each misspelling of these names.
 * `default_path` is not copied; NULL means where mcaload's components are installed. */
mcaload_status globals_read(arena *memory, settings *all, const char *default_path, globals *read,
                            mcaload_error *error);

/* Whether the name is one of these, or is taken for a misspelling of one. */
bool globals_claim(const char *name);

#endif
