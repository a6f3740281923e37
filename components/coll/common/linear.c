#include "common/linear.h"

bool linear_gather(const team *all, const mcaload_coll_call *call)
{
    if (all->self != call->root)
        return team_send(all, call->root, call->send, call->count);
    copy_unless_same(block_of(call, all->self), call->send, call->count);
    for (int peer = 0; peer < all->count; peer++)
        if (peer != all->self && !team_receive(all, peer, block_of(call, peer), call->count))
            return false;
    return true;
}

bool linear_scatter(const team *all, const mcaload_coll_call *call)
{
    if (all->self != call->root)
        return team_receive(all, call->root, call->receive, call->count);
    for (int peer = 0; peer < all->count; peer++)
        if (peer != all->self && !team_send(all, peer, block_for(call, peer), call->count))
            return false;
    copy_unless_same(call->receive, block_for(call, all->self), call->count);
    return true;
}
