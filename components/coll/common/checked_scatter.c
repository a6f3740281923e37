/* A tree brings each rank a frame from the root, which is all that the shortest blocks need. */
#include "common/checks.h"

#include "common/trees.h"

#include <string.h>

static bool spread_frames(const team *all, const mcaload_coll_call *call, frame *own)
{
    frame *frames = (void *)all->scratch->partial;
    for (int place = 0; all->self == call->root && place < all->count; place++) {
        frames[place] = (frame){.signature = signature_of(call)};
        if (fits_in_frame(frames[place].signature))
            memcpy(frames[place].values, block_for(call, team_step(all, all->self, place)),
                   call->count);
    }
    const bool connected = binomial_scatter(all, frames, sizeof *frames, call->root);
    *own = *frames;
    return connected;
}

mcaload_result checked_scatter(const team *all, const mcaload_coll_call *call, algorithm *scatter,
                               frame *held)
{
    frame roots = *held;
    held->signature = 0;
    if (!roots.signature && !spread_frames(all, call, &roots))
        return MCALOAD_FAIL;
    if (must_follow_root(call, roots.signature)) {
        *held = roots;
        return MCALOAD_ACCEPT;
    }
    if (fits_in_frame(roots.signature)) {
        if (all->self != call->root || call->receive != block_for(call, all->self))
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
