/* What ld.so knows from its build and from the processor. All of it is found on first use. */
#ifndef LDSO_SYSTEM_H
#define LDSO_SYSTEM_H

#include "ldso/world.h"

const ldso_system *ldso_system_of(ldso_world *world);
const processor *ldso_system_processor(ldso_world *world);

int ldso_system_glibc(ldso_world *world); /* `glibc_minor` */

/* Returns 36 for the libc of glibc 2.36, which says so in every release; or 0. */
int ldso_system_release_of(const elf_image *libc);

/* Returns the names in /etc/ld.so.preload. */
string_vec ldso_system_preloads(ldso_world *world);

/* Returns the subfolders of `directory` that exist and that ld.so tries before it, in order. */
string_vec ldso_system_variants(ldso_world *world, const char *directory);

/* Returns the path that ld.so.cache gives for the library, or NULL. */
const char *ldso_system_cached(ldso_world *world, const char *name);

#endif
