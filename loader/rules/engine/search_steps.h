/* Puts ld.so's search for a library into words. */
#ifndef RULES_ENGINE_SEARCH_STEPS_H
#define RULES_ENGINE_SEARCH_STEPS_H

#include "ldso/search.h"

/* Returns "LD_LIBRARY_PATH", "RUNPATH of libx.so.1" and so on. */
const char *search_route_name(arena *memory, ldso_route route);

/* Returns a line for each step that did not end the search, which says what was there or why the
 * step did not apply. Directories of one search path that lack the file share a line. */
string_vec search_steps_text(arena *memory, const ldso_steps *steps, const ldso_object *requester);

#endif
