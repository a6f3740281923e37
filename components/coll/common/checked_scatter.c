/* The root gives each receiver a frame, so that the shortest blocks take one message. */
#include "common/checks.h"

#include "common/trees.h"

#include <string.h>

static bool send_frames(const team *all, const mcaload_coll_call *call, frame *own)
{
    own->signature = signature_of(call);
    for (int peer = 0; peer < all->count; peer++) {
        if (fits_in_frame(own->signature))
            copy_unless_same(peer == all->self ? call->receive : own->values, block_for(call, peer),
                             call->count);
        if (peer != all->self && !team_send(all, peer, own, sizeof *own))
            return false;
    }
    return true;
}

mcaload_result checked_scatter(const team *all, const mcaload_coll_call *call, algorithm *scatter,
                               frame *held)
{
    const bool is_root = all->self == call->root;
    frame roots = *held;
    held->signature = 0;
    if (is_root ? !send_frames(all, call, &roots)
                : !roots.signature && !team_receive(all, call->root, &roots, sizeof roots))
        return MCALOAD_FAIL;
    if (must_follow_root(call, roots.signature)) {
        *held = roots;
        return MCALOAD_ACCEPT;
    }
    if (fits_in_frame(roots.signature)) {
        if (!is_root)
            memcpy(call->receive, roots.values, call->count);
        return MCALOAD_ACCEPT;
    }
    int64_t all_take_part = !call->check->abstains;
    if (!is_eager(roots.signature) && !team_minimum(all, &all_take_part, 1))
        return MCALOAD_FAIL;
    if (!all_take_part)
        return MCALOAD_DECLINE;
    return scatter(all, call) ? MCALOAD_ACCEPT : MCALOAD_FAIL;
}
