/* With any auditor, ld.so fixes the size of static TLS before it maps the start-up libraries.
 * Theirs must then fit the small surplus that is meant for dlopen, and a program that links
 * jemalloc fails to start. The cure is a tunable, which ld.so has read by then. So a process that
 * needs more is started again with it set, before any of its own code has run. */
#ifndef WATCH_TLS_H
#define WATCH_TLS_H

#include "watch/object.h"

/* Counts an object of the start-up. True if the process must now start again. */
bool tls_outgrows(watch_object *object, char *const *environment);

/* Returns only if that failed. */
void tls_restart(const char *program, char *const *arguments, char *const *environment);

#endif
