#include "elf/demangle.h"

#include "base/fork_gate.h"

#include <dlfcn.h>
#include <stdatomic.h>

typedef char *demangler(const char *name, char *buffer, size_t *length, int *status);

/* Each back-reference can double the output, so a short name can fill memory. */
static bool is_safe_to_demangle(const char *name)
{
    enum {
        LONGEST = 1024,
        MOST_BACK_REFERENCES = 32
    };
    size_t count = 0;
    if (strnlen(name, LONGEST) == LONGEST)
        return false;
    for (const char *at = name; (at = strpbrk(at, "ST")); at++)
        count += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    return count <= MOST_BACK_REFERENCES;
}

static demangler *find_demangler(bool may_load)
{
    static _Atomic(demangler *) cached;
    static atomic_bool absent;
    if (!cached && !absent) {
        void *library =
            gated_dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | (may_load ? 0 : RTLD_NOLOAD));
        if (library)
            cached = __extension__(demangler *) dlsym(library, "__cxa_demangle");
        absent = may_load && !cached;
    }
    return cached;
}

const char *elf_demangle(arena *memory, const char *name, bool may_load)
{
    demangler *demangle =
        text_starts(name, "_Z") && is_safe_to_demangle(name) ? find_demangler(may_load) : NULL;
    int status = 0;
    char *readable = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    const char *kept = readable ? text_copy(memory, readable) : NULL;
    free(readable);
    return kept;
}
