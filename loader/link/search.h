/* Where ld.so looks for a library that is not loaded yet. */
#ifndef LINK_SEARCH_H
#define LINK_SEARCH_H

#include "link/space.h"

typedef struct link_found {
    link_file *file; /* NULL if the search found nothing; it may have a problem */
    const char *path;
} link_found;

/* `requester` is NULL if there is no program to ask. */
link_found link_search(const link_space *space, const link_object *requester, const char *name);

/* The file that a plugin's own DT_RPATH or DT_RUNPATH would choose, if they decide the search. */
link_found link_search_own(const link_space *space, const link_object *requester, const char *name);

/* The same search as link_search(), told in order: a line for each place, with what was there or
 * why it did not apply. */
string_vec link_search_explain(const link_space *space, const link_object *requester,
                               const char *name);

#endif
