/* Linear algorithms: one rank talks to each of the others in turn. */
#include "common/linear.h"
#include "common/module.h"
#include "common/rings.h"

MCALOAD_MANIFEST(coll, basic, COLL_RELEASE, MCALOAD_COLL_INTERFACE, 10,
                 "Linear algorithms that work everywhere");

static bool fan_out(const team *all, void *data, size_t bytes, int root)
{
    if (all->self != root)
        return team_receive(all, root, data, bytes);
    for (int peer = 0; peer < all->count; peer++)
        if (peer != root && !team_send(all, peer, data, bytes))
            return false;
    return true;
}

static bool barrier(const team *all, const mcaload_coll_call *call)
{
    (void)call;
    if (all->self && !team_send(all, 0, NULL, 0))
        return false;
    for (int peer = 1; !all->self && peer < all->count; peer++)
        if (!team_receive(all, peer, NULL, 0))
            return false;
    return fan_out(all, NULL, 0, 0);
}

static bool bcast(const team *all, const mcaload_coll_call *call)
{
    return fan_out(all, call->receive, call->count, call->root);
}

/* In rank order whatever the root, so that the result has the bits of a serial loop. */
static bool reduce_piece(const team *all, const mcaload_coll_call *call)
{
    const size_t bytes = bytes_of(call);
    if (all->self != call->root)
        return team_send(all, call->root, call->send, bytes);
    char *partial = all->scratch->partial;
    const void *so_far = NULL;
    for (int peer = 0; peer < all->count; peer++) {
        const void *next = call->send;
        if (peer != all->self) {
            char *landing = peer ? all->scratch->incoming : partial;
            if (!team_receive(all, peer, landing, bytes))
                return false;
            next = landing;
        }
        if (peer)
            call->combine(partial, so_far, next, call->count);
        so_far = peer ? partial : next;
    }
    copy_unless_same(call->receive, so_far, bytes);
    return true;
}

static bool reduce(const team *all, const mcaload_coll_call *call)
{
    return in_pieces(all, call, PIECE_BYTES, reduce_piece);
}

static bool allreduce(const team *all, const mcaload_coll_call *call)
{
    return reduce(all, call) && fan_out(all, call->receive, bytes_of(call), 0);
}

static bool allgather(const team *all, const mcaload_coll_call *call)
{
    return linear_gather(all, call) &&
           fan_out(all, call->receive, (size_t)all->count * call->count, 0);
}

static algorithm *const algorithms[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = barrier,      [MCALOAD_COLL_BCAST] = bcast,
    [MCALOAD_COLL_REDUCE] = reduce,        [MCALOAD_COLL_ALLREDUCE] = allreduce,
    [MCALOAD_COLL_ALLGATHER] = allgather,  [MCALOAD_COLL_ALLTOALL] = pairwise_alltoall,
    [MCALOAD_COLL_GATHER] = linear_gather, [MCALOAD_COLL_SCATTER] = linear_scatter,
};

static mcaload_result query(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason)
{
    (void)state;
    return module_offer(sizeof(team_module), algorithms, request, answer, reason) ? MCALOAD_ACCEPT
                                                                                  : MCALOAD_FAIL;
}

MCALOAD_ENTRY(coll, basic, NULL, query, module_release, NULL);
