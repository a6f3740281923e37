/* Initial-exec TLS, for which ld.so keeps a small fixed surplus in every thread. */
#ifndef LINK_TLS_H
#define LINK_TLS_H

#include "link/space.h"

/* Rounding may leave up to this much more than the surplus. */
enum {
    LINK_TLS_SLACK = 64
};

/* In bytes, as the world's tunables set it. */
uint64_t link_tls_spare(const link_world *world);

/* In bytes, as the environment's GLIBC_TUNABLES sets it. */
uint64_t link_tls_surplus(void);

/* The objects that the load adds and that take their TLS from the surplus. */
link_scope link_tls_users(const link_load *load);

uint64_t link_tls_total(const link_scope *objects);

#endif
