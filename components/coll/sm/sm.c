/* Collectives through shared memory, for ranks that are all on one node. */
#include "common/module.h"
#include "common/rings.h"
#include "common/trees.h"
#include "sm/algorithms.h"
#include "sm/segment.h"

#include <inttypes.h>

MCALOAD_MANIFEST(coll, sm, COLL_RELEASE, MCALOAD_COLL_INTERFACE, 40,
                 "Shared memory, when all ranks are on one node");
MCALOAD_PARAM_SIZE(coll, sm, fragment_bytes, "32k",
                   "Bytes that a rank posts in one step: a multiple of 64, up to 256k");
MCALOAD_PARAM_SIZE(coll, sm, direct_bytes, "256k",
                   "From this size, a bcast or allreduce on two ranks uses the transport and not "
                   "the segment; 0 means never");
MCALOAD_PARAM_SIZE(coll, sm, max_bytes, "0",
                   "Longer messages go to the component beneath; 0 means no limit");
MCALOAD_PARAM_SIZE(coll, sm, spins, "4000",
                   "Polls before a waiting rank yields; with more ranks than cores it yields at "
                   "once");
MCALOAD_PER_RANK(coll, sm, spins);

enum {
    FRAGMENT_UNIT = 64
};

typedef struct sm_module {
    team_module common;
    size_t fragment_bytes, direct_bytes, max_bytes;
    int64_t spins;
    segment shared;
    board notes;
} sm_module;

static mcaload_result enable(mcaload_coll_module *module, mcaload_reason *reason)
{
    sm_module *sm = (sm_module *)module;
    const team all = team_of_all(sm->common.transport, NULL, reason);
    const mcaload_result result =
        segment_join(&sm->shared, &all, board_bytes(all.count, sm->fragment_bytes));
    if (result == MCALOAD_ACCEPT)
        sm->notes = board_on(sm->shared.memory, all.transport, sm->fragment_bytes,
                             all.count > sm->shared.cores ? 0 : sm->spins);
    return result;
}

/* The segment costs a copy in and a copy out. Between threads, and in MPI libraries, a long message
 * within a node is copied once, which wins when there is only one reader to share the copy in. */
static bool serve(team_module *module, const team *all, const mcaload_coll_call *call)
{
    sm_module *sm = (sm_module *)module;
    if (all->count == 2 && sm->direct_bytes && bytes_of(call) >= sm->direct_bytes) {
        if (call->function == MCALOAD_COLL_BCAST)
            return binomial_bcast(all, call->receive, call->count, call->root);
        if (call->function == MCALOAD_COLL_ALLREDUCE)
            return ring_allreduce(all, call);
    }
    run_on_board(&sm->notes, call, all->scratch->partial);
    return true;
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    const sm_module *sm = (const sm_module *)module;
    if (sm->max_bytes && bytes_of(call) > sm->max_bytes)
        return mcaload_decline(reason, "the message is longer than coll_sm_max_bytes");
    return run_module(module, call, reason);
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    const mcaload_services *host = state;
    const mcaload_coll_request *asked = request;
    const int64_t fragment = host->number(host, "fragment_bytes");
    if (!fragment || fragment % FRAGMENT_UNIT || fragment > PIECE_BYTES)
        return mcaload_fail(
            reason, "coll_sm_fragment_bytes is %" PRId64 "; set a multiple of 64, from 64 to 256k",
            fragment);
    for (int rank = 1; rank < asked->transport->ranks; rank++)
        if (asked->nodes[rank] != asked->nodes[0])
            return mcaload_decline(reason, "ranks 0 and %d are on different nodes", rank);

    sm_module *sm = (sm_module *)offer_module(sizeof *sm, serve, asked, answer, reason);
    if (!sm)
        return MCALOAD_FAIL;
    sm->fragment_bytes = (size_t)fragment;
    sm->direct_bytes = (size_t)host->number(host, "direct_bytes");
    sm->max_bytes = (size_t)host->number(host, "max_bytes");
    sm->spins = host->number(host, "spins");
    sm->common.interface.enable = enable;
    sm->common.interface.run = run;
    if (sm->max_bytes)
        sm->common.interface.may_decline = ALL_FUNCTIONS & ~MCALOAD_COLL_BIT(MCALOAD_COLL_BARRIER);
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    segment_leave(&((sm_module *)module)->shared);
    release_module(state, module);
}

MCALOAD_ENTRY(coll, sm, NULL, query, release, NULL);
