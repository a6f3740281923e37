/* Finds which launcher started mcaload, and as which rank. The environment may have variables of
 * several launchers, so mcaload also looks at which of them its ancestors had. */
#ifndef JOB_LAUNCH_ORIGIN_H
#define JOB_LAUNCH_ORIGIN_H

#include "base/arena.h"

/* Each string is one line, to be compared with another process's. */
typedef struct origin {
    long rank;          /* -1 outside a launcher */
    long apparent_rank; /* by the environment alone */
    const char *job;    /* the ids that launchers gave the job */
    const char *member; /* tells the processes of one job apart */
    const char *host;
    const char *launcher; /* its process on that host; "" if `job` names a single launch */
} origin;

origin origin_find(arena *memory);

string_vec origin_environment(arena *memory); /* mcaload's own */

/* Returns an id that all ranks of one launch have on every host, or NULL. It is the innermost
 * launcher's alone: mpirun starts other hosts' ranks within a step of Slurm, and its own host's
 * outside it. */
const char *origin_launch(arena *memory, const string_vec *environment);

/* Returns whether these are two processes of one job; false if either had no launcher. In doubt,
 * processes on different hosts are of one job. */
bool origin_is_other_member(const origin *a, const origin *b);

/* Convert an origin to text, and back. Text that makes no sense gives a rank of -1. */
const char *origin_format(arena *memory, const origin *own);
origin origin_parse(arena *memory, const char *lines);

#endif
