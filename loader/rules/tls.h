/* Initial-exec TLS, which must fit into the little that ld.so keeps spare in every thread. */
#ifndef RULES_TLS_H
#define RULES_TLS_H

#include "rules/rule.h"

/* For a dlopen that ld.so has failed for want of it. How much is left cannot be known beforehand.
 */
const char *tls_tell_failure(arena *memory, const char *failure);

#endif
