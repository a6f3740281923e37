/* Files that are bound into a container, held against the machine that they come from and against
 * the image without them. */
#ifndef RULES_EVIDENCE_INJECTION_H
#define RULES_EVIDENCE_INJECTION_H

#include "ldso/search.h"
#include "rules/rule.h"

/* What `requester` does not get from the library `name`: a version, a symbol, or anything at all.
 */
typedef struct injection_need {
    const ldso_space *space;
    const ldso_object *requester;
    const char *name;
    const ldso_object *provider; /* NULL if none is found */
    const char *version;         /* this and `query` may be NULL */
    const elf_query *query;
} injection_need;

static inline injection_need injection_need_of(const ldso_load *load, const ldso_fault *fault)
{
    return (injection_need){load->space,     fault->requester, fault->name,
                            fault->provider, fault->version,   NULL};
}

/* Returns the bind that supplies the object, or NULL. */
static inline const mount_bind *injection_bind_of(const ldso_space *space,
                                                  const ldso_object *object)
{
    return object && *object->path ? machine_bind_of(&space->world->machine, object->path) : NULL;
}

/* Whether the file works only with the other files of its own release of glibc. */
bool injection_is_of_glibc(const ldso_file *file);

/* Returns the path of the copy that this machine's ld.so would give the source of a bound
 * requester, or that a bound link leads to here. Returns NULL unless that meets the need and is no
 * part of glibc. */
const char *injection_host_copy(rules_pass *pass, const injection_need *need);

/* Returns the copy that the requester would get in the image with no binds, if that loads there,
 * meets the need and is not the provider's like; else one with no file. */
ldso_found injection_hidden_copy(rules_pass *pass, const injection_need *need);

/* Returns the container's path of a library that is bound where no search leads, or NULL. */
const char *injection_stray_copy(arena *memory, const injection_need *need);

/* If a bound file's symbol is undefined because a library of the image is older than this
 * machine's, sets `need` and returns true. */
bool injection_find_older(rules_pass *pass, const ldso_space *space, const ldso_binding *link,
                          injection_need *need);

#endif
