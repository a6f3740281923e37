/* Judges MCALOAD_REQUIRES from the manifests alone, with nothing loaded. */
#ifndef CATALOG_REQUIREMENTS_H
#define CATALOG_REQUIREMENTS_H

#include "catalog/catalog.h"

typedef VEC(const catalog *) catalog_vec;

/* Returns true if a wanted component requires a framework. */
bool requirements_exist(const catalog *built);

/* Leaves out the components of `built` that require a framework which can give them no module.
 * `request` is the one that built it. `open` has the catalogs of the host's open frameworks, the
 * newest first; any other that is required is built from the request's settings. Fails as
 * catalog_build() does, and with MCALOAD_ERR_COMPONENT on a cycle. */
mcaload_status requirements_judge(arena *memory, const catalog_request *request,
                                  const catalog_vec *open, catalog *built, mcaload_error *error);

/* Returns the frameworks that a component requires; none for NULL. */
string_vec requirements_of(arena *memory, const manifest *described);

#endif
