/* One dlopen, up to relocation: the files that it maps and the versions that they need. */
#ifndef LDSO_DLOPEN_H
#define LDSO_DLOPEN_H

#include "ldso/search.h"

/* Stands in for the search in a process that was traced, where the file that each search found is
 * known. The requester is NULL for the name that is given to ldso_dlopen(). */
typedef struct ldso_search_replay {
    ldso_found (*search)(struct ldso_search_replay *self, const ldso_object *requester,
                         const char *name);
} ldso_search_replay;

/* Models dlopen(name) by the program as far as relocation, and leaves the space as it was. Unlike
 * ld.so it goes on after a fault, to find them all. Returns NULL only if memory ran out. */
ldso_load *ldso_dlopen(ldso_space *space, const char *name);

/* Models the start of a process as ldso_dlopen() does a dlopen. Loads `program`, which becomes the
 * space's, then `preloads`, then the libraries in /etc/ld.so.preload. */
ldso_load *ldso_start_program(ldso_space *space, ldso_file *program, const string_vec *preloads);

#endif
