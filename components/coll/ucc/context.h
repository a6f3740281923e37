/* A UCC context: the connections among some ranks, which any number of teams share. It costs
 * megabytes and several descriptors, so a job has one where the host allows that. */
#ifndef COLL_UCC_CONTEXT_H
#define COLL_UCC_CONTEXT_H

#include "common/numbers.h"
#include "common/team.h"

#include <pthread.h>
#include <ucc/api/ucc.h>

/* An allgather that UCC has asked for, to be done over the transport. */
typedef struct errand {
    const void *send;
    void *receive;
    size_t bytes;
    _Atomic ucc_status_t status;
} errand;

typedef enum keeper_task {
    KEEPER_PROGRESS,
    KEEPER_DESTROY,
    KEEPER_LEAVE
} keeper_task;

typedef struct context {
    ucc_lib_h library;
    ucc_context_h handle;
    numbers team_ids;
    const mcaload_coll_transport *transport; /* of the communicator that made it */
    bool cut_off;                            /* no allgather can succeed any more */

    /* The keeper is a thread. A rank that has left a collective may still owe UCX a reply, and the
     * host can block for ever in a library that knows nothing of that. */
    pthread_t keeper;
    int64_t pause_ms;
    pthread_mutex_t lock; /* over the rest, and held while a team is made or destroyed */
    pthread_cond_t changed;
    keeper_task task;
    errand asked;
} context;

/* Collective. NULL on all ranks, with a reason, if any fails. `transport` must outlive it. */
context *context_open(const mcaload_coll_transport *transport, int64_t pause_ms,
                      mcaload_reason *reason);

/* Collective, once its teams are destroyed. */
void context_close(context *own);

/* Local, for when the other ranks cannot be reached. UCC has no way to take a context down alone,
 * so that stays until the process ends. */
void context_abandon(context *own);

#endif
