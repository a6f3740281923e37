/* Describes a job while it runs, since SIGKILL may end mcaload with it. A child of mcaload does the
 * work, so that the job's signals are not held up and the memory is given back. */
#ifndef JOB_INTERIM_H
#define JOB_INTERIM_H

#include "job/watcher.h"

typedef struct interim_request {
    text (*compose)(void *data, job *so_far); /* is called in the child; NULL for no description */
    bool (*deliver)(void *data, const text *content); /* in mcaload; false if no more are wanted */
    void *data;
} interim_request;

/* Start with interim_begin(), and end with interim_cancel(). */
typedef struct interim {
    interim_request request;
    pid_t child; /* 0 unless one is at work */
    int result;  /* the descriptor that it writes to */
    long long count, started_ms, took_ms;
    uint64_t progress; /* this and the next are of the job when it was last described */
    bool was_stuck;
} interim;

interim interim_begin(interim_request request);

/* Starts a description if the job has changed and one is due. `blank` has no process yet. */
void interim_start(interim *state, watcher *watch, const job *blank);

/* Delivers the description if it is complete. */
void interim_poll(interim *state);

/* Drops the description that is being made, if any. */
void interim_cancel(interim *state);

#endif
