/* The pins that libmcaload-pin.so has applied in another process, read from the symbol tables that
 * it edited. The process may have overwritten its environment, and the pins file may be gone. */
#ifndef JOB_TRACE_PINNED_H
#define JOB_TRACE_PINNED_H

#include "job/trace/landing.h"

/* Gives the world the pins of the layout's process. A live one or a core file is asked itself, and
 * every object must be in the layout; for a recording, its environment has to do. Pins that the
 * world is supposed to have stay. */
void pinned_learn(ldso_world *world, const landing_map *layout);

#endif
