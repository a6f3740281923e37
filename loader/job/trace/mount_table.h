/* Finds the files of a recorded container on this machine. The kernel's table of mounts names the
 * file system of each and the path within that, so the same place can be looked up among ours. */
#ifndef JOB_TRACE_MOUNT_TABLE_H
#define JOB_TRACE_MOUNT_TABLE_H

#include "job/trace/trace.h"
#include "ldso/machine.h"

/* Returns the machine that a process with `mounts` saw. A file system that is not mounted here is
 * out of reach. If that is the container's root, `image` is taken for it, unless that is NULL. */
machine mount_table_machine(arena *memory, const trace *traced, const char *image);

#endif
