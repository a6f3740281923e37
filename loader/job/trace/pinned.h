/* Finds the pins that libmcaload-pin.so has applied in another process. */
#ifndef JOB_TRACE_PINNED_H
#define JOB_TRACE_PINNED_H

#include "job/trace/landing.h"

/* Gives the world the pins of the layout's process, unless the world has supposed ones. For a live
 * process or a core they are read from the edited symbol tables, since the process may have
 * overwritten its environment and the pins file may be gone; every object must then be in the
 * layout. For a recording they come from the environment. */
void pinned_learn(ldso_world *world, const landing_map *layout);

#endif
