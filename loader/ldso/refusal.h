/* Why ld.so would not take a file that is sound in itself. */
#ifndef LDSO_REFUSAL_H
#define LDSO_REFUSAL_H

#include "ldso/world.h"

/* Gives the file a problem if a search would pass over it on this system. */
void ldso_refuse_unsuited(ldso_world *world, ldso_file *file);

/* Why ld.so would not map it as a library; no fault if it would. */
elf_defect ldso_refusal_to_map(ldso_world *world, const ldso_file *file, bool at_start);

/* Why ld.so would not relocate it, or would do so in part. `libc` may be NULL. */
elf_defect ldso_refusal_to_relocate(const ldso_file *file, const ldso_file *libc);

#endif
