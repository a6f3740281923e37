/* --probe, in the child, which is the command run again with PROBE_CHILD_FLAG. */
#ifndef CLI_PROBE_CHILD_H
#define CLI_PROBE_CHILD_H

#include "cli/probe_protocol.h"

/* Its main(). */
int probe_child(int count, char *const *arguments);

#endif
