/* The framework's collectives as UCC's. */
#ifndef COLL_UCC_CALLS_H
#define COLL_UCC_CALLS_H

#include <mcaload/coll.h>

#include <ucc/api/ucc.h>

/* One communicator's way into UCC. */
typedef struct ucc_caller {
    const mcaload_coll_transport *transport;
    ucc_context_h context;
    ucc_team_h team;
} ucc_caller;

/* The functions that calls_run() takes, as a module's `offers`. */
unsigned calls_functions(void);

/* A module's `run`. It declines what UCC would answer differently from the other components. */
mcaload_result calls_run(const ucc_caller *caller, const mcaload_coll_call *call,
                         mcaload_reason *reason);

/* One turn of waiting for UCC, which lets the host's traffic move too. `turn` counts from 1. */
void calls_wait(const ucc_caller *caller, uint64_t turn);

#endif
