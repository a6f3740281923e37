/* Finds the settings that name no parameter. */
#ifndef CATALOG_REVIEW_H
#define CATALOG_REVIEW_H

#include "catalog/catalog.h"

/* Warns of each setting that belongs to this framework and that nothing declares. */
void review_framework(arena *memory, const settings *all, const catalog *built,
                      string_vec *warnings);

/* Warns of settings for frameworks that have no component. A host may be about to add built-in
 * ones, so it passes the framework that it is opening and hears only of near misses of that name.
 * With NULL, all are reported. */
void review_strays(arena *memory, const settings *all, const inventory *found, const char *opening,
                   string_vec *warnings);

/* What follows "<framework>_" in `name`, or NULL. */
const char *name_after(const char *name, const char *framework);

/* Whether only a file that was not read, or the host, could say if the name is a parameter. */
bool review_cannot_know(const catalog *built, const char *name);

#endif
