/* What the modules that work over the transport have in common. */
#ifndef COLL_MODULE_H
#define COLL_MODULE_H

#include "common/checks.h"

/* A component that keeps more puts this first in a struct of its own. */
typedef struct team_module {
    mcaload_coll_module interface;
    const mcaload_coll_transport *transport;
    algorithm *const *algorithms;
    frame held; /* for checked_scatter() */
} team_module;

/* Answers `query` with a zeroed block of `bytes`, which offers each function that has an algorithm.
 * Those find the block in their team's `module`, and a reduce must suit checked_reduce(). Gives
 * NULL, and fills `reason`, if memory is short. */
team_module *module_offer(size_t bytes, algorithm *const algorithms[FUNCTION_COUNT],
                          const mcaload_coll_request *request, mcaload_answer *answer,
                          mcaload_reason *reason);

/* The `run` that such a block starts with. */
mcaload_result module_run(mcaload_coll_module *interface, const mcaload_coll_call *call,
                          mcaload_reason *reason);

/* The `release` entry for such a block. */
void module_release(void *state, void *module);

#endif
