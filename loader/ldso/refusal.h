/* Why ld.so would not take a file that is sound in itself. */
#ifndef LDSO_REFUSAL_H
#define LDSO_REFUSAL_H

#include "ldso/world.h"

/* Gives the file a problem if a search would pass over it on this system. */
void link_refuse_unsuited(link_world *world, link_file *file);

/* Why ld.so would not map it as a library; no fault if it would. */
elf_problem link_refusal_to_map(link_world *world, const link_file *file, bool at_start);

/* Why ld.so would not relocate it, or would do so in part. `libc` may be NULL. */
elf_problem link_refusal_to_relocate(const link_file *file, const link_file *libc);

#endif
