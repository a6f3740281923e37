/* Initial-exec TLS, for which ld.so keeps a small fixed surplus in every thread. */
#ifndef LDSO_STATIC_TLS_H
#define LDSO_STATIC_TLS_H

#include "ldso/space.h"

enum {
    LINK_TLS_SLACK = 64,          /* rounding may leave up to this much more than the surplus */
    LINK_TLS_PER_NAMESPACE = 288, /* of the surplus, for each that glibc.rtld.nns counts */
    LINK_TLS_MOST_NAMESPACES = 16
};

/* In bytes, as the world's tunables set it. */
uint64_t link_tls_spare(const link_world *world);
uint64_t link_tls_optional(const link_world *world); /* the part that descriptors may take */

/* Some relocations of `referrer` reach the TLS of `definer`, which may be the same object. */
typedef struct link_tls_use {
    link_object *referrer, *definer;
    unsigned uses; /* of elf_use */
} link_tls_use;

typedef VEC(link_tls_use) link_tls_uses;

/* Those by the objects that the load adds, of the kinds in `wanted`, in the order of relocation. */
link_tls_uses link_tls_uses_of(const link_load *load, unsigned wanted);

/* Every thread's fixed block, as dlopens fill it. A copy goes its own way. */
typedef struct link_tls_room {
    uint64_t used, size;
    uint64_t optional;  /* how much more ld.so will give to objects that can do without */
    uint64_t alignment; /* no object may ask for more */
    const struct link_tls_tenant *tenants;
} link_tls_room;

/* With the space's objects in it, but for its siblings, as if the program had started with them. */
link_tls_room link_tls_room_of(const link_space *space);

uint64_t link_tls_alignment(const link_object *object);

/* Gives room to whatever the load needs it for. If dlopen would fail, returns the object that gets
 * none, and takes back what the others got; else NULL. */
const link_object *link_tls_place(link_tls_room *room, const link_load *load);

#endif
