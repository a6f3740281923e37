/* Starts a command in a child that has all that it would have inherited in mcaload's place. */
#ifndef JOB_LAUNCH_SPAWN_H
#define JOB_LAUNCH_SPAWN_H

#include "base/arena.h"

#include <sys/types.h>

typedef struct spawned {
    pid_t pid;
    long proc_pid; /* its number in /proc */
    int channel;   /* readable once it has executed the command, or failed to */
} spawned;

/* Blocks all signals in mcaload, and forks a child that waits for spawn_release(). `settings` are
 * NAME=VALUE, for the command's environment. Returns 0, or errno. */
int spawn_prepare(arena *memory, const string_vec *command, const string_vec *settings,
                  spawned *child);
void spawn_release(const spawned *child);

/* Waits until the child has executed the command, and closes the channel. Returns 0, or errno. */
int spawn_finish(const spawned *child);

#endif
