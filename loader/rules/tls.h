/* Initial-exec TLS, which must fit into the little that ld.so keeps spare in every thread. */
#ifndef RULES_TLS_H
#define RULES_TLS_H

#include "base/arena.h"

/* Returns dlerror()'s message `failure`, for a dlopen that found no room, with the cause and the
 * way out. The loader cannot predict this, since ld.so does not say how much room is left. */
const char *tls_failure_text(arena *memory, const char *failure);

#endif
