/* One dlopen, up to relocation: the files that it maps and the versions that they need. */
#ifndef LDSO_DLOPEN_H
#define LDSO_DLOPEN_H

#include "ldso/search.h"

/* Answers for a process that was watched, where it is known which file each search found. The
 * requester is NULL for the name that is given to ldso_dlopen(). */
typedef struct ldso_search_replay {
    ldso_found (*search)(struct ldso_search_replay *self, const ldso_object *requester,
                         const char *name);
} ldso_search_replay;

/* Models dlopen(name) by the program as far as relocation, and leaves the space as it was. Unlike
 * ld.so it goes on after a fault, to find them all. NULL only if memory ran out. */
ldso_load *ldso_dlopen(ldso_space *space, const char *name);

/* The same for the start of a process: `program`, which becomes the space's, then `preloads`, then
 * those of /etc/ld.so.preload. */
ldso_load *ldso_start_program(ldso_space *space, ldso_file *program, const string_vec *preloads);

#endif
