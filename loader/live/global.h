/* Queries the global scope of the main namespace, name by name, since ld.so does not list it. */
#ifndef LIVE_GLOBAL_H
#define LIVE_GLOBAL_H

#include "live/objects.h"

/* Adds to the filter the objects that global_find() needs to answer the query of a referrer's
 * symbol. Returns false if the name is certain not to be global. */
bool global_add_to_filter(const live_view *view, const Elf64_Sym *symbol, const elf_query *query,
                          scan_filter *filter);

/* Returns the object in which the global scope finds the name, or NULL. */
const live_object *global_find(const live_view *view, const elf_query *query);
bool global_has(const live_view *view, const live_object *object);

/* Does what global_has() does, with no view. `program` is the handle of dlopen(NULL). */
bool global_finds_symbols_of(void *program, const elf_object *elf);

#endif
