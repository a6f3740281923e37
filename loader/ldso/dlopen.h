/* One dlopen, up to relocation: the files that it maps and the versions that they need. */
#ifndef LDSO_DLOPEN_H
#define LDSO_DLOPEN_H

#include "ldso/search.h"

/* Answers for a process that was watched, where it is known which file each search found. The
 * requester is NULL for the name that is given to link_open(). */
typedef struct link_witness {
    link_found (*search)(struct link_witness *self, const link_object *requester, const char *name);
} link_witness;

/* Models dlopen(name) by the program as far as relocation, and leaves the space as it was. Unlike
 * ld.so it goes on after a fault, to find them all. NULL only if memory ran out. */
link_load *link_open(link_space *space, const char *name);

/* The same for the start of a process: `program`, which becomes the space's, then `preloads`, then
 * those of /etc/ld.so.preload. */
link_load *link_open_program(link_space *space, link_file *program, const string_vec *preloads);

#endif
