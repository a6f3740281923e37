/* Runs independent jobs on all the cores that this process may use. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "base/map.h"

#include <pthread.h>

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

/* A map that jobs share. Start it with `lock` as PTHREAD_MUTEX_INITIALIZER. */
typedef struct shared_map {
    pthread_mutex_t lock;
    map table;
} shared_map;

/* These act as map_get() and map_put(). `memory` is the job's own. */
void *shared_map_get(shared_map *shared, const void *key, size_t length);
void shared_map_put(arena *memory, shared_map *shared, const void *key, size_t length, void *value);

#endif
