/* The global scope of this process's main namespace. ld.so does not list it, so it is asked name by
 * name. */
#ifndef LIVE_GLOBAL_H
#define LIVE_GLOBAL_H

#include "live/objects.h"

/* Wishes for what global_find() needs to answer the query that a referrer's symbol makes. False if
 * the name is certain not to be global. */
bool global_wish_for(const live_view *view, const Elf64_Sym *symbol, const elf_query *query,
                     scan_filter *wish);

/* The object in which the global scope of the main namespace finds that name, or NULL. */
const live_object *global_find(const live_view *view, const elf_query *query);
bool global_has(const live_view *view, const live_object *object);

/* Does what global_has() does, with no view. `program` is the handle of dlopen(NULL). */
bool global_finds_symbols_of(void *program, const elf_object *elf);

#endif
