/* Hooks: changes that libraries make to the C library's text, to hear of calls such as munmap. Each
 * function has room for one, and whoever loses it is not told. */
#ifndef MODEL_LIBC_HOOKS_H
#define MODEL_LIBC_HOOKS_H

#include "ldso/space.h"
#include "model/known.h"

/* What is known of the hooks of a process whose memory can be read. */
typedef struct process_hooks {
    string_vec taken;       /* the functions that had a hook before the plugin ran */
    string_vec overwritten; /* those of them whose hook the plugin has replaced */
    string_vec added;       /* the others that it has hooked */
    const char *elsewhere;  /* a hooking library in another plugin's namespace, or NULL */
    bool ucx_is_loaded;     /* so that an added hook may be its doing, whoever links it */
    bool switched_off;      /* the environment tells hooking libraries to place none */
} process_hooks;

static inline bool hooks_are_placed_by(const elf_object *object)
{
    return elf_lookup_name(object, known_first(KNOWN_HOOKER)->names) != NULL;
}

/* Returns the first hooking library in the scope, other than `besides`, which may be NULL. */
static inline const ldso_object *hooks_find_library(const ldso_scope *scope,
                                                    const ldso_object *besides)
{
    VEC_EACH(object, scope)
        if ((!besides || (*object)->file != besides->file) &&
            hooks_are_placed_by(&(*object)->file->elf))
            return *object;
    return NULL;
}

#endif
