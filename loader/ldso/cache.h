/* Reads /etc/ld.so.cache. A damaged cache counts as none, as it does for ld.so. */
#ifndef LDSO_CACHE_H
#define LDSO_CACHE_H

#include "elf/image.h"

/* Returns the library's path, which points into the cache, or NULL. `levels` are the glibc-hwcaps
 * folders that the processor supports, best first. */
const char *ldso_cache_find(elf_span cache, const char *name, int32_t flags,
                            const string_vec *levels);

/* Whether any entry is for a glibc-hwcaps folder; if not, `levels` may be left empty. */
bool ldso_cache_has_levels(elf_span cache);

#endif
