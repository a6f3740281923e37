/* Runs independent jobs on all the cores that this process may use. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "base/arena.h"

/* Does the job of that number. No other job uses `memory` at the same time. */
typedef void parallel_job(void *context, size_t number, arena *memory);

/* Hears, on any thread, that `done` of the jobs with that title have ended. The last call has
 * `done` equal to `count`, and comes after all the others. */
typedef void parallel_progress(const char *title, size_t done, size_t count);

typedef struct parallel_work {
    parallel_job *job;
    void *context;
    size_t count;
    parallel_progress *progress; /* may be NULL */
    const char *title;
    bool one_at_a_time;
} parallel_work;

/* Starts the jobs in the order of their numbers, and returns once all have ended. Their arenas are
 * the children of `memory`, which fails if one of them has. A job must not allocate through what an
 * earlier run made, since another thread may have that arena now. */
void parallel_run(arena *memory, parallel_work work);

#endif
