/* Initial-exec TLS, for which ld.so keeps a small fixed surplus in every thread. */
#ifndef LDSO_STATIC_TLS_H
#define LDSO_STATIC_TLS_H

#include "ldso/space.h"

enum {
    LDSO_TLS_SLACK = 64,          /* rounding may leave up to this much more than the surplus */
    LDSO_TLS_PER_NAMESPACE = 288, /* of the surplus, for each that glibc.rtld.nns counts */
    LDSO_TLS_MOST_NAMESPACES = 16
};

/* In bytes, as the world's tunables set it. */
uint64_t ldso_tls_spare(const ldso_world *world);
uint64_t ldso_tls_optional(const ldso_world *world); /* the part that descriptors may take */

/* Some relocations of `referrer` reach the TLS of `definer`, which may be the same object. */
typedef struct ldso_tls_use {
    ldso_object *referrer, *definer;
    unsigned uses; /* of elf_use */
} ldso_tls_use;

typedef VEC(ldso_tls_use) ldso_tls_uses;

/* Those by the objects that the load adds, of the kinds in `wanted`, in the order of relocation. */
ldso_tls_uses ldso_tls_uses_of(const ldso_load *load, unsigned wanted);

/* Every thread's fixed block, as dlopens fill it. A copy goes its own way. */
typedef struct ldso_tls_room {
    uint64_t used, size;
    uint64_t optional;  /* how much more ld.so will give to objects that can do without */
    uint64_t alignment; /* no object may ask for more */
    const struct ldso_tls_tenant *tenants;
} ldso_tls_room;

/* With the space's objects in it, but for its siblings, as if the program had started with them. */
ldso_tls_room ldso_tls_room_of(const ldso_space *space);

uint64_t ldso_tls_alignment(const ldso_object *object);

/* Gives room to whatever the load needs it for. If dlopen would fail, returns the object that gets
 * none, and takes back what the others got; else NULL. */
const ldso_object *ldso_tls_place(ldso_tls_room *room, const ldso_load *load);

#endif
