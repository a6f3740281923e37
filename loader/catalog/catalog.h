/* One framework's components: which are wanted, in what order, and with what parameters. Building
 * it reads manifests, or a directory's index, and loads nothing; an excluded file is not even
 * opened. */
#ifndef CATALOG_CATALOG_H
#define CATALOG_CATALOG_H

#include "catalog/entry.h"

/* Builds a catalog, which points into whatever the request points to, and whose requirements
 * requirements.h has yet to judge. Fails with
 * MCALOAD_ERR_SETTING on a bad value or list, and on an include list that names an unknown or
 * priority-0 component. */
mcaload_status catalog_build(arena *memory, const catalog_request *request, catalog *built,
                             string_vec *warnings, mcaload_error *error);

/* Puts the entries in order again, and counts the wanted, once a standing has changed. */
void catalog_sort(catalog *built);

/* Fails with MCALOAD_ERR_COMPONENT if an include list names a broken or unmet component. */
mcaload_status catalog_check_requested(const catalog *built, mcaload_error *error);

/* Fails with MCALOAD_ERR_COMPONENT if the file differs from its index. Call it before loading. */
mcaload_status catalog_confirm(const catalog_entry *entry, mcaload_error *error);

/* Returns true if the first component comes first: by higher priority, and then by name. */
bool ranks_higher(int a, const char *a_name, int b, const char *b_name);

#endif
