/* Under any auditor, ld.so fixes the size of static TLS before it maps the start-up libraries. They
 * must then share the small surplus that is meant for dlopen, and a program that links jemalloc
 * cannot start. A tunable makes room, but ld.so has read it by then. So such a process is executed
 * again with the tunable set, before any of its own code has run. */
#ifndef PIN_RESTART_H
#define PIN_RESTART_H

#include "pin/start.h"

#include <stddef.h>

/* Returns if the start-up libraries so far, which need that many bytes, can do without a restart,
 * or if it failed. `program` is the path of the executable. */
void pin_restart_for_tls(const pin_start *start, const char *program, size_t needed);

#endif
