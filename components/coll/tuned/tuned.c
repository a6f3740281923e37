/* Chooses between trees and rings by the length of the message, and lays rings over the nodes. */
#include "common/linear.h"
#include "common/module.h"
#include "common/rings.h"
#include "common/trees.h"

#include <stdlib.h>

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
MCALOAD_PARAM_SIZE(coll, tuned, segment_bytes, "32k",
                   "Between nodes, a ring allreduce or allgather and a pairwise alltoall send "
                   "segments of this size; 0 means whole messages");

typedef struct tuned_module {
    team_module common;
    size_t bcast_ring_bytes, allreduce_ring_bytes, allgather_ring_bytes, alltoall_pairwise_bytes;
    size_t segment_bytes;
    const uint64_t *nodes;
    int own_place;  /* in `by_node` */
    int node_ranks; /* on each node; 0 if nodes differ in that */
    int by_node[];  /* all ranks, node after node; then those that have this one's place on their
                       nodes */
} tuned_module;

static const tuned_module *module_of(const team *all)
{
    return (const tuned_module *)all->module;
}

/* A library sends a long message only after a handshake. Over TCP that queues behind other data
 * while the link runs dry, so segments that need none are faster. */
static team in_segments(const team *all)
{
    team cut = *all;
    cut.segment_bytes = module_of(all)->segment_bytes;
    cut.nodes = module_of(all)->nodes;
    return cut;
}

/* With a row for each node, a node sends the least that it can. If the nodes make no grid, one ring
 * enters and leaves each once. */
static bool allreduce_by_node(const team *all, const mcaload_coll_call *call)
{
    const tuned_module *tuned = module_of(all);
    const int width = tuned->node_ranks;
    team row = in_segments(all), column = row;
    row.members = tuned->by_node;
    row.self = tuned->own_place;
    if (width <= 1 || width == all->count)
        return ring_allreduce(&row, call);
    row.self %= width;
    row.members += tuned->own_place - row.self;
    row.count = width;
    column.members = tuned->by_node + all->count;
    column.self = tuned->own_place / width;
    column.count = all->count / width;
    return grid_allreduce(&row, &column, call);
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
    if (call->count >= module_of(all)->allgather_ring_bytes) {
        const team cut = in_segments(all);
        return ring_allgather(&cut, call);
    }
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
        return allreduce_by_node(all, call);
    return doubling_allreduce(all, call);
}

static bool alltoall(const team *all, const mcaload_coll_call *call)
{
    if (call->count >= module_of(all)->alltoall_pairwise_bytes ||
        call->count > PIECE_BYTES / (size_t)all->count) {
        const team cut = in_segments(all);
        return pairwise_alltoall(&cut, call);
    }
    return doubling_alltoall(all, call);
}

static algorithm *const algorithms[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = barrier,        [MCALOAD_COLL_BCAST] = bcast,
    [MCALOAD_COLL_REDUCE] = binomial_reduce, [MCALOAD_COLL_ALLREDUCE] = allreduce,
    [MCALOAD_COLL_ALLGATHER] = allgather,    [MCALOAD_COLL_ALLTOALL] = alltoall,
    [MCALOAD_COLL_GATHER] = linear_gather,   [MCALOAD_COLL_SCATTER] = linear_scatter,
};

static int compare_by_node(const void *left, const void *right, void *module)
{
    const uint64_t *nodes = ((const tuned_module *)module)->nodes;
    const int a = *(const int *)left, b = *(const int *)right;
    return nodes[a] == nodes[b] ? a - b : nodes[a] < nodes[b] ? -1 : 1;
}

static void arrange_by_node(tuned_module *tuned, int self, int ranks)
{
    int *order = tuned->by_node, width = 0;
    for (int rank = 0; rank < ranks; rank++) {
        order[rank] = rank;
        width += tuned->nodes[rank] == tuned->nodes[self];
    }
    qsort_r(order, (size_t)ranks, sizeof *order, compare_by_node, tuned);
    bool is_grid = width && ranks % width == 0;
    for (int place = 0; place < ranks; place++) {
        const bool starts_node =
            !place || tuned->nodes[order[place]] != tuned->nodes[order[place - 1]];
        is_grid = is_grid && starts_node == (place % width == 0);
        if (order[place] == self)
            tuned->own_place = place;
    }
    tuned->node_ranks = is_grid ? width : 0;
    for (int node = 0; is_grid && node < ranks / width; node++)
        order[ranks + node] = order[node * width + tuned->own_place % width];
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    const mcaload_services *host = state;
    const mcaload_coll_request *asked = request;
    const int ranks = asked->transport->ranks;
    tuned_module *tuned = (tuned_module *)module_offer(
        sizeof *tuned + 2 * (size_t)ranks * sizeof(int), algorithms, asked, answer, reason);
    if (!tuned)
        return MCALOAD_FAIL;
    tuned->bcast_ring_bytes = (size_t)host->number(host, "bcast_ring_bytes");
    tuned->allreduce_ring_bytes = (size_t)host->number(host, "allreduce_ring_bytes");
    tuned->allgather_ring_bytes = (size_t)host->number(host, "allgather_ring_bytes");
    tuned->alltoall_pairwise_bytes = (size_t)host->number(host, "alltoall_pairwise_bytes");
    tuned->segment_bytes = (size_t)host->number(host, "segment_bytes");
    tuned->nodes = asked->nodes;
    arrange_by_node(tuned, asked->transport->rank, ranks);
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(coll, tuned, NULL, query, module_release, NULL);
