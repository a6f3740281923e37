/* What ld.so knows from its build and from the processor. All of it is found on first use. */
#ifndef LDSO_SYSTEM_H
#define LDSO_SYSTEM_H

#include "ldso/processor.h"
#include "ldso/world.h"

typedef struct ldso_system {
    string_vec directories; /* each ends with a slash */
    const char *lib;        /* $LIB */
    const char *cache_path, *preload_path;
    int glibc_minor; /* 36 for 2.36; 0 if it is older than 2.33, which is the first to say */

    elf_span cache;
    bool cache_opened;
    map cached; /* earlier answers */

    processor cpu;
} ldso_system;

/* NULL if memory ran out. */
ldso_system *ldso_system_of(ldso_world *world);

int ldso_system_glibc(ldso_world *world); /* `glibc_minor` */
const char *ldso_system_platform(ldso_world *world);

/* The highest x86-64 level that the processor has, from 1; 0 if the files are another machine's. */
unsigned ldso_system_x86_level(ldso_world *world);

/* The names in /etc/ld.so.preload. */
string_vec ldso_system_preloads(ldso_world *world);

/* The folders under `directory` that exist and that ld.so tries before it, in order. */
string_vec ldso_system_variants(ldso_world *world, const char *directory);

/* What ld.so.cache says, or NULL. */
const char *ldso_system_cached(ldso_world *world, const char *name);

#endif
