/* The search for a library, in words. */
#ifndef RULES_ENGINE_SEARCH_STEPS_H
#define RULES_ENGINE_SEARCH_STEPS_H

#include "ldso/search.h"

/* "LD_LIBRARY_PATH", "RUNPATH of libx.so.1" and so on. */
const char *search_route_name(arena *memory, ldso_route route);

/* A row for each step that did not end the search, with what was there or why it did not apply.
 * Directories of one step that lack the file share a row. */
string_vec search_steps_tell(arena *memory, const ldso_steps *steps, const ldso_object *requester);

#endif
