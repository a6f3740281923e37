/* Queries the global scope of the main namespace, name by name, since ld.so does not list it. */
#ifndef LIVE_GLOBAL_H
#define LIVE_GLOBAL_H

#include "live/objects.h"

/* Learns which objects are global, with one lookup for each that is not known yet. It pays before
 * many names are asked for. The next scan brings the view up to date. */
void global_sort_out(live_view *view);

typedef struct global_definition {
    const live_object *object; /* NULL if there is none */
    const Elf64_Sym *symbol;
} global_definition;

/* Returns the definition that the global scope gives for the name. The name must have been
 * among the `global_symbols` of a scan. */
global_definition global_find(const live_view *view, const elf_query *query);
bool global_has(const live_view *view, const live_object *object);

/* Does what global_has() does, with no view. `program` is the handle of dlopen(NULL). */
bool global_finds_symbols_of(void *program, const elf_object *elf);

#endif
