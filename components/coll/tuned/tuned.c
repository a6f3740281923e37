/* Chooses between trees and rings by the length of the message. */
#include "common/linear.h"
#include "common/module.h"
#include "common/rings.h"
#include "common/trees.h"

MCALOAD_MANIFEST(coll, tuned, COLL_RELEASE, MCALOAD_COLL_INTERFACE, 30,
                 "Binomial trees, recursive doubling and rings, chosen by message size");
MCALOAD_PARAM_SIZE(coll, tuned, bcast_ring_bytes, "512k",
                   "From this size, a bcast on three or more ranks is a scatter and a ring, not a "
                   "binomial tree");
MCALOAD_PARAM_SIZE(coll, tuned, allreduce_ring_bytes, "64k",
                   "From this size, an allreduce is a ring, not recursive doubling");
MCALOAD_PARAM_SIZE(coll, tuned, allgather_ring_bytes, "16k",
                   "From this size of one rank's block, an allgather is a ring, not recursive "
                   "doubling or a binomial tree");
MCALOAD_PARAM_SIZE(coll, tuned, alltoall_pairwise_bytes, "256",
                   "From this size of a block, an alltoall sends each one straight to its rank, "
                   "not in bundles through others");

typedef struct tuned_module {
    team_module common;
    size_t bcast_ring_bytes, allreduce_ring_bytes, allgather_ring_bytes, alltoall_pairwise_bytes;
} tuned_module;

static const tuned_module *module_of(const team *all)
{
    return (const tuned_module *)all->module;
}

/* For a power of two of ranks. */
static bool doubling_allgather(const team *all, const mcaload_coll_call *call)
{
    for (int bit = 1; bit < all->count; bit *= 2) {
        const int peer = all->self ^ bit;
        const size_t bytes = (size_t)bit * call->count;
        if (!team_exchange(all, peer, block_of(call, all->self & -bit), bytes, peer,
                           block_of(call, peer & -bit), bytes))
            return false;
    }
    return true;
}

static bool allgather(const team *all, const mcaload_coll_call *call)
{
    copy_unless_same(block_of(call, all->self), call->send, call->count);
    if (call->count >= module_of(all)->allgather_ring_bytes)
        return ring_allgather(all, call);
    if (all->count & (all->count - 1))
        return binomial_allgather(all, call->receive, call->count);
    return doubling_allgather(all, call);
}

static bool barrier(const team *all, const mcaload_coll_call *call)
{
    (void)call;
    return dissemination_barrier(all);
}

static bool bcast(const team *all, const mcaload_coll_call *call)
{
    if (all->count > 2 && call->count >= module_of(all)->bcast_ring_bytes)
        return ring_bcast(all, call);
    return binomial_bcast(all, call->receive, call->count, call->root);
}

static bool allreduce(const team *all, const mcaload_coll_call *call)
{
    if (bytes_of(call) >= module_of(all)->allreduce_ring_bytes)
        return ring_allreduce(all, call);
    return doubling_allreduce(all, call);
}

static bool alltoall(const team *all, const mcaload_coll_call *call)
{
    if (call->count >= module_of(all)->alltoall_pairwise_bytes ||
        call->count > PIECE_BYTES / (size_t)all->count)
        return pairwise_alltoall(all, call);
    return doubling_alltoall(all, call);
}

static algorithm *const algorithms[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = barrier,        [MCALOAD_COLL_BCAST] = bcast,
    [MCALOAD_COLL_REDUCE] = binomial_reduce, [MCALOAD_COLL_ALLREDUCE] = allreduce,
    [MCALOAD_COLL_ALLGATHER] = allgather,    [MCALOAD_COLL_ALLTOALL] = alltoall,
    [MCALOAD_COLL_GATHER] = linear_gather,   [MCALOAD_COLL_SCATTER] = linear_scatter,
};

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    const mcaload_services *host = state;
    tuned_module *tuned =
        (tuned_module *)module_offer(sizeof *tuned, algorithms, request, answer, reason);
    if (!tuned)
        return MCALOAD_FAIL;
    tuned->bcast_ring_bytes = (size_t)host->number(host, "bcast_ring_bytes");
    tuned->allreduce_ring_bytes = (size_t)host->number(host, "allreduce_ring_bytes");
    tuned->allgather_ring_bytes = (size_t)host->number(host, "allgather_ring_bytes");
    tuned->alltoall_pairwise_bytes = (size_t)host->number(host, "alltoall_pairwise_bytes");
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(coll, tuned, NULL, query, module_release, NULL);
