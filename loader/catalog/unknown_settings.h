/* Finds the settings that name no parameter. */
#ifndef CATALOG_UNKNOWN_SETTINGS_H
#define CATALOG_UNKNOWN_SETTINGS_H

#include "catalog/catalog.h"

/* Warns of each setting that belongs to this framework and that nothing declares. */
void unknown_settings_warn_within(arena *memory, const settings *all, const catalog *built,
                                  string_vec *warnings);

/* Warns of settings for frameworks that have no component. A host may be about to add built-in
 * ones, so it passes the framework that it is opening and hears only of near misses of that name.
 * With NULL, all are reported. */
void unknown_settings_warn_outside(arena *memory, const settings *all, const inventory *found,
                                   const char *opening, string_vec *warnings);

/* Returns what follows "<framework>_" in `name`, or NULL. */
const char *name_after(const char *name, const char *framework);

/* Returns true if only an unread file, or the host, could say whether the name is a parameter. */
bool unknown_settings_may_be_declared(const catalog *built, const char *name);

#endif
