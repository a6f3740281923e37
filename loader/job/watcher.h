/* Watches a running command: its recording, and what only samples of its processes show. */
#ifndef JOB_WATCHER_H
#define JOB_WATCHER_H

#include "job/job.h"
#include "job/launch/door.h"
#include "job/launch/origin.h"

typedef struct watcher {
    recording recorded;
    door entrance; /* answer it while the command runs */
    unseen_search search;
    stalls stuck;
    ledger book;
    bool is_stuck;     /* some process was, at the last sample */
    const origin *own; /* of mcaload itself; may be NULL */
    long pause_ms;     /* to wait before the next sample */
} watcher;

/* Call watcher_end() whatever the result. */
mcaload_status watcher_begin(arena *memory, const string_vec *command, watcher *watch,
                             mcaload_error *error);

/* Samples the command, which has that number in /proc, and its descendants. */
void watcher_sample(watcher *watch, long pid);

/* Frees the room of processes that are like others, as ledger_fold() does, and returns the same. */
long watcher_fold(watcher *watch);

/* Adds what has been seen so far to a job that has its outcome. */
void watcher_collect(watcher *watch, job *result);

void watcher_end(watcher *watch);

#endif
