/* --probe, in the child, which is the command run again with PROBE_CHILD_FLAG. */
#ifndef PROBE_INSIDE_H
#define PROBE_INSIDE_H

#include "probe/protocol.h"

/* Its main(). */
int probe_child(int count, char *const *arguments);

#endif
