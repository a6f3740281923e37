/* Collectives through shared memory, for ranks that are all on one node. */
#include "common/checks.h"
#include "common/linear.h"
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
MCALOAD_PARAM_SIZE(coll, sm, direct_bytes, "0",
                   "From this size, an alltoall, gather or scatter, or a bcast or allreduce on two "
                   "ranks, uses the transport and not the segment; 0 means never");
MCALOAD_PARAM_SIZE(coll, sm, max_bytes, "0",
                   "Longer messages go to the component beneath; 0 means no limit");
MCALOAD_PARAM_SIZE(coll, sm, full_segments, "16",
                   "Once a process has this many segments, further ones have fragments of 1k");
MCALOAD_PARAM_SIZE(
    coll, sm, total_bytes, "112m",
    "Once it also has this much in segments, further communicators go to the component beneath");
MCALOAD_PARAM_SIZE(coll, sm, spins, "4000",
                   "Polls before a waiting rank yields; with more ranks than cores it yields at "
                   "once");
MCALOAD_PER_RANK(coll, sm, spins);

enum {
    FRAGMENT_UNIT = 64,
    SHORT_FRAGMENT = 1024
};

typedef struct sm_module {
    team_module common;
    size_t fragment_bytes, direct_bytes, max_bytes;
    int64_t spins;
    segment shared;
    board boards[STREAM_COUNT];
} sm_module;

static mcaload_result enable(mcaload_coll_module *module, mcaload_reason *reason)
{
    sm_module *sm = (sm_module *)module;
    const team all = team_of_all(sm->common.transport, reason);
    int64_t fragment = (int64_t)sm->fragment_bytes;
    if (!team_minimum(&all, &fragment, 1))
        return MCALOAD_FAIL;
    const size_t each = board_bytes(all.count, (size_t)fragment);
    const mcaload_result result = segment_join(&sm->shared, &all, STREAM_COUNT * each);
    for (size_t i = 0; result == MCALOAD_ACCEPT && i < STREAM_COUNT; i++)
        sm->boards[i] = board_on((char *)sm->shared.memory + i * each, all.transport,
                                 (size_t)fragment, all.count > sm->shared.cores ? 0 : sm->spins);
    return result;
}

static bool direct_bcast(const team *all, const mcaload_coll_call *call)
{
    return binomial_bcast(all, call->receive, call->count, call->root);
}

static algorithm *const direct[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BCAST] = direct_bcast,         [MCALOAD_COLL_ALLREDUCE] = ring_allreduce,
    [MCALOAD_COLL_ALLTOALL] = pairwise_alltoall, [MCALOAD_COLL_GATHER] = linear_gather,
    [MCALOAD_COLL_SCATTER] = linear_scatter,
};

/* The segment costs a copy in and a copy out, both through the cache. A transport may copy a long
 * message once, which can win if there is one reader and it has seen the same buffer before. */
static bool goes_direct(const sm_module *sm, const board *notes, const mcaload_coll_call *call)
{
    /* The senders of a short gather go ahead, which only the board lets them do. */
    if (!direct[call->function] ||
        (call->function == MCALOAD_COLL_GATHER && call->count <= MCALOAD_COLL_EAGER_BYTES))
        return false;
    const bool one_reader = notes->ranks == 2 || (call->function != MCALOAD_COLL_BCAST &&
                                                  call->function != MCALOAD_COLL_ALLREDUCE);
    return (one_reader && sm->direct_bytes && bytes_of(call) >= sm->direct_bytes) ||
           !board_suits(notes, call);
}

/* The board has compared the ranks' calls already. */
static mcaload_result run_direct(mcaload_coll_module *module, const mcaload_coll_call *call,
                                 mcaload_reason *reason)
{
    mcaload_coll_call plain = *call;
    plain.check = NULL;
    return module_run(module, &plain, reason);
}

static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    sm_module *sm = (sm_module *)module;
    if (sm->max_bytes && bytes_of(call) > sm->max_bytes)
        return mcaload_decline(reason, "the message is longer than coll_sm_max_bytes");
    board *notes = &sm->boards[stream_of(call->function)];
    const bool uses_board = !goes_direct(sm, notes, call);
    if (board_begin(notes, call, uses_board)) {
        if (!uses_board)
            return run_direct(module, call, reason);
        board_run(notes, call);
    }
    return board_end(notes, call);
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
    const segment_usage usage = segment_usage_now();
    const bool crowded = usage.count >= (size_t)host->number(host, "full_segments");
    if (crowded && usage.bytes >= (size_t)host->number(host, "total_bytes"))
        return mcaload_decline(reason, "this process's segments have reached coll_sm_total_bytes");

    sm_module *sm = (sm_module *)module_offer(sizeof *sm, direct, asked, answer, reason);
    if (!sm)
        return MCALOAD_FAIL;
    sm->fragment_bytes = crowded && fragment > SHORT_FRAGMENT ? SHORT_FRAGMENT : (size_t)fragment;
    sm->direct_bytes = (size_t)host->number(host, "direct_bytes");
    sm->max_bytes = (size_t)host->number(host, "max_bytes");
    sm->spins = host->number(host, "spins");
    sm->common.interface.checks = sm->common.interface.offers = board_functions();
    sm->common.interface.enable = enable;
    sm->common.interface.run = run;
    if (sm->max_bytes)
        sm->common.interface.may_decline =
            board_functions() & ~MCALOAD_COLL_BIT(MCALOAD_COLL_BARRIER);
    return MCALOAD_ACCEPT;
}

static void release(void *state, void *module)
{
    segment_leave(&((sm_module *)module)->shared);
    module_release(state, module);
}

MCALOAD_ENTRY(coll, sm, NULL, query, release, NULL);
