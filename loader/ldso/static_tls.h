/* Initial-exec TLS, for which ld.so keeps a small fixed surplus in every thread. */
#ifndef LDSO_STATIC_TLS_H
#define LDSO_STATIC_TLS_H

#include "ldso/space.h"

enum {
    LDSO_TLS_SLACK = 64,          /* rounding may leave up to this much more than the surplus */
    LDSO_TLS_PER_NAMESPACE = 288, /* of the surplus, for each that glibc.rtld.nns counts */
    LDSO_TLS_MOST_NAMESPACES = 16
};

/* These return sizes of the surplus in bytes, as the world's tunables set them. */
uint64_t ldso_tls_spare(const ldso_world *world);
uint64_t ldso_tls_optional(const ldso_world *world); /* the part that descriptors may take */

/* Some relocations of `referrer` reach the TLS of `definer`, which may be the same object. */
typedef struct ldso_tls_use {
    ldso_object *referrer, *definer;
    unsigned uses; /* of elf_use */
} ldso_tls_use;

typedef VEC(ldso_tls_use) ldso_tls_uses;

/* Returns the `wanted` kinds of use by the objects that the load adds, in relocation order. */
ldso_tls_uses ldso_tls_uses_of(const ldso_load *load, unsigned wanted);

/* Every thread's static TLS, as dlopens fill it. A copy of the struct is independent. */
typedef struct ldso_tls_room {
    uint64_t used, size;
    uint64_t optional;  /* how much more ld.so will give to objects that can do without */
    uint64_t alignment; /* no object may ask for more */
    const struct ldso_tls_block *blocks;
} ldso_tls_room;

/* Returns the room as if the program had started with the space's objects, siblings aside. */
ldso_tls_room ldso_tls_room_of(const ldso_space *space);

uint64_t ldso_tls_alignment(const ldso_object *object);

/* Allocates the static TLS that the load needs, and returns NULL. If dlopen would fail, returns the
 * object that does not fit, and frees what the load's other objects got. */
const ldso_object *ldso_tls_place(ldso_tls_room *room, const ldso_load *load);

#endif
