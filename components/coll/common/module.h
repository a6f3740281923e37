/* What the shipped modules have in common: a transport and a scratch area. */
#ifndef COLL_MODULE_H
#define COLL_MODULE_H

#include "common/team.h"

/* Serves one call. `module` is the block that offer_module() returned. */
typedef struct team_module team_module;
typedef bool serve_fn(team_module *module, const team *all, const mcaload_coll_call *call);

/* A component that keeps more puts this first in a struct of its own. */
struct team_module {
    mcaload_coll_module interface;
    const mcaload_coll_transport *transport;
    serve_fn *serve;
    scratch *scratch;
};

/* Answers `query` with a zeroed block of `bytes` that offers every function. Gives NULL, and fills
 * `reason`, if memory is short. */
team_module *offer_module(size_t bytes, serve_fn *serve, const mcaload_coll_request *request,
                          mcaload_answer *answer, mcaload_reason *reason);

/* The `run` that such a block starts with. It calls `serve`. */
mcaload_result run_module(mcaload_coll_module *interface, const mcaload_coll_call *call,
                          mcaload_reason *reason);

/* The `release` entry for such a block. */
void release_module(void *state, void *module);

#endif
