/* --probe, in the child: the host, without its program.
 *
 * The program is never run, but RTLD_NOW and every reference to data need its names. So a stub
 * stands in for it. That links the host's libraries in the host's order, and its names lead to a
 * trap: a plugin can be bound to them, and is not blamed if it goes on to use one. */
#ifndef PROBE_STAND_IN_H
#define PROBE_STAND_IN_H

#include "base/arena.h"

/* Loads the host that the plan's items describe. Returns NULL, or else why it cannot. `on_use` must
 * not return, and may be called from a signal handler. */
const char *probe_host_load(arena *memory, const string_vec *plan, void (*on_use)(void));

#endif
