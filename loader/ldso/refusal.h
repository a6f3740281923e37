/* Why ld.so would not take a file that is sound in itself. */
#ifndef LDSO_REFUSAL_H
#define LDSO_REFUSAL_H

#include "ldso/world.h"

/* Gives the file a defect if its ABI tag makes a search pass over it on this machine. */
void ldso_refuse_unsuited(ldso_world *world, ldso_file *file);

/* Returns why ld.so would not map the file as a library; ELF_SOUND if it would. */
elf_defect ldso_refusal_to_map(ldso_world *world, const ldso_file *file, bool at_start);

/* Returns why ld.so would not relocate the file, or only in part. `libc` may be NULL. */
elf_defect ldso_refusal_to_relocate(const ldso_file *file, const ldso_file *libc);

#endif
