/* Two levels: ranks work within their node, and one leader for each node crosses the network. */
#include "common/linear.h"
#include "common/module.h"
#include "common/rings.h"
#include "common/trees.h"

#include <mcaload/topo.h>

MCALOAD_MANIFEST(coll, ml, COLL_RELEASE, MCALOAD_COLL_INTERFACE, 0,
                 "Two-level algorithms: within each node, then between nodes");
MCALOAD_REQUIRES(coll, ml, topo);

typedef struct ml_module {
    team_module common;
    const mcaload_topo_module *topo;
    int node_count, neighbour_count;
    int *node_of;     /* for each rank; nodes are numbered in the order of their first ranks */
    int *leaders;     /* for each node */
    int *neighbours;  /* the ranks of this node, in order */
    int own_place;    /* in `neighbours` */
    uint64_t parts[]; /* each rank's, at one level of the topology; the arrays above follow */
} ml_module;

/* The two teams of one call. */
typedef struct levels {
    team node, leaders;
    int leader; /* as a member of `node` */
    bool leads;
    int root_node;
} levels;

static int place_of(const ml_module *ml, int rank)
{
    int place = 0;
    while (ml->neighbours[place] != rank)
        place++;
    return place;
}

static levels levels_of(const team *all, int root)
{
    const ml_module *ml = (const ml_module *)all->module;
    const int own_node = ml->node_of[all->self];
    levels both = {.node = *all,
                   .leaders = *all,
                   .leader = place_of(ml, ml->leaders[own_node]),
                   .leads = ml->leaders[own_node] == all->self,
                   .root_node = ml->node_of[root]};
    both.node.members = ml->neighbours;
    both.node.self = ml->own_place;
    both.node.count = ml->neighbour_count;
    both.leaders.members = ml->leaders;
    both.leaders.self = own_node;
    both.leaders.count = ml->node_count;
    return both;
}

static bool barrier(const team *all, const mcaload_coll_call *call)
{
    const levels both = levels_of(all, call->root);
    char nothing;
    return binomial_gather(&both.node, &nothing, 0, 0) &&
           (!both.leads || dissemination_barrier(&both.leaders)) &&
           binomial_bcast(&both.node, &nothing, 0, 0);
}

static bool bcast(const team *all, const mcaload_coll_call *call)
{
    const levels both = levels_of(all, call->root);
    if (both.leads && !binomial_bcast(&both.leaders, call->receive, call->count, both.root_node))
        return false;
    return binomial_bcast(&both.node, call->receive, call->count, both.leader);
}

static bool reduce(const team *all, const mcaload_coll_call *call)
{
    const levels both = levels_of(all, call->root);
    const size_t most = PIECE_BYTES / call->width;
    for (size_t first = 0; first < call->count; first += most) {
        mcaload_coll_call within = part_of(call, first, most), between = within;
        within.root = both.leader;
        between.root = both.root_node;
        between.send = within.receive = all->scratch->staged;
        if (!binomial_reduce(&both.node, &within) ||
            (both.leads && !binomial_reduce(&both.leaders, &between)))
            return false;
    }
    return true;
}

static bool allreduce(const team *all, const mcaload_coll_call *call)
{
    const levels both = levels_of(all, call->root);
    mcaload_coll_call between = *call;
    between.send = call->receive;
    return binomial_reduce(&both.node, call) &&
           (!both.leads || doubling_allreduce(&both.leaders, &between)) &&
           binomial_bcast(&both.node, call->receive, bytes_of(call), 0);
}

/* A node's ranks need not be consecutive, so each run of them travels by itself. */
static bool share_blocks(const ml_module *ml, const team *leaders, const mcaload_coll_call *call)
{
    const int ranks = ml->common.transport->ranks;
    for (int first = 0, end = 0; first < ranks; first = end) {
        while (end < ranks && ml->node_of[end] == ml->node_of[first])
            end++;
        if (!binomial_bcast(leaders, block_of(call, first), (size_t)(end - first) * call->count,
                            ml->node_of[first]))
            return false;
    }
    return true;
}

static bool allgather(const team *all, const mcaload_coll_call *call)
{
    const levels both = levels_of(all, call->root);
    const ml_module *ml = (const ml_module *)all->module;
    if (both.leads) {
        copy_unless_same(block_of(call, ml->neighbours[0]), call->send, call->count);
        for (int place = 1; place < ml->neighbour_count; place++)
            if (!team_receive(&both.node, place, block_of(call, ml->neighbours[place]),
                              call->count))
                return false;
        if (!share_blocks(ml, &both.leaders, call))
            return false;
    } else if (!team_send(&both.node, 0, call->send, call->count)) {
        return false;
    }
    const size_t bytes = (size_t)ml->common.transport->ranks * call->count;
    return binomial_bcast(&both.node, call->receive, bytes, 0);
}

/* No block of an alltoall, gather or scatter is wanted by a whole node, so the leaders would only
 * add hops. */
static algorithm *const algorithms[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = barrier,      [MCALOAD_COLL_BCAST] = bcast,
    [MCALOAD_COLL_REDUCE] = reduce,        [MCALOAD_COLL_ALLREDUCE] = allreduce,
    [MCALOAD_COLL_ALLGATHER] = allgather,  [MCALOAD_COLL_ALLTOALL] = pairwise_alltoall,
    [MCALOAD_COLL_GATHER] = linear_gather, [MCALOAD_COLL_SCATTER] = linear_scatter,
};

/* A node's first rank leads it, except that a root leads its own for the call, which saves a hop.
 * Calls with no root have 0, so their leaders are all first. */
static mcaload_result run(mcaload_coll_module *module, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    ml_module *ml = (ml_module *)module;
    int *leader = &ml->leaders[ml->node_of[call->root]];
    const int usual = *leader;
    *leader = call->root;
    const mcaload_result result = module_run(module, call, reason);
    *leader = usual;
    return result;
}

static void map_nodes(ml_module *ml, const uint64_t *nodes, int self, int ranks)
{
    ml->node_count = ml->neighbour_count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        /* From the newest node back, since ranks usually fill one node after another. */
        int node = ml->node_count - 1;
        while (node >= 0 && nodes[ml->leaders[node]] != nodes[rank])
            node--;
        if (node < 0) {
            node = ml->node_count++;
            ml->leaders[node] = rank;
        }
        ml->node_of[rank] = node;
        if (nodes[rank] == nodes[self])
            ml->neighbours[ml->neighbour_count++] = rank;
    }
    ml->own_place = place_of(ml, self);
}

/* The nodes are the largest parts of the topology that divide the ranks: machines if there are
 * several, and within one its packages, NUMA nodes or caches. */
static mcaload_result enable(mcaload_coll_module *module, mcaload_reason *reason)
{
    ml_module *ml = (ml_module *)module;
    const team all = team_of_all(ml->common.transport, reason);
    const mcaload_topo_place place = ml->topo->locate(ml->topo, all.transport->node);
    for (int level = 0; level < MCALOAD_TOPO_LEVELS && ml->node_count < 2; level++) {
        ml->parts[all.self] = place.parts[level];
        if (!binomial_allgather(&all, ml->parts, sizeof *ml->parts))
            return MCALOAD_FAIL;
        map_nodes(ml, ml->parts, all.self, all.count);
    }
    return MCALOAD_ACCEPT;
}

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    const mcaload_topo_module *topo = mcaload_required(state, "topo");
    if (!topo)
        return mcaload_fail(reason, "the host gave it no topo module");
    const mcaload_coll_request *asked = request;
    const size_t ranks = (size_t)asked->transport->ranks;
    ml_module *ml =
        (ml_module *)module_offer(sizeof *ml + ranks * (sizeof *ml->parts + 3 * sizeof(int)),
                                  algorithms, asked, answer, reason);
    if (!ml)
        return MCALOAD_FAIL;
    ml->common.interface.run = run;
    ml->common.interface.enable = enable;
    ml->topo = topo;
    ml->node_of = (int *)(ml->parts + ranks);
    ml->leaders = ml->node_of + ranks;
    ml->neighbours = ml->leaders + ranks;
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(coll, ml, NULL, query, module_release, NULL);
