#include "../target.h"

#include "ldso/cache.h"

#include <string.h>

FUZZ_TARGET(cache)
{
    const char *levels[] = {"x86-64-v3", "x86-64-v2"};
    const elf_span cache = {bytes, size};
    const char *path =
        ldso_cache_find(cache, "libcore.so.1", elf_arch_native()->cache_flags,
                        &(string_vec){levels, ldso_cache_has_levels(cache) ? 2 : 0, 2});
    return path && strlen(path) > 0;
}
