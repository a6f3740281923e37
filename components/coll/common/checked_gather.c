/* A tree brings the root a frame from each rank. A sender whose block is short but not in its frame
 * then sends it at once, and any other waits for the root's verdict. */
#include "common/checks.h"

#include "common/trees.h"

#include <string.h>

static bool finish_sending(const team *all, const mcaload_coll_call *call, uint64_t *merged)
{
    if (!is_eager(*merged))
        return team_receive(all, call->root, merged, sizeof *merged);
    return fits_in_frame(*merged) || team_send(all, call->root, call->send, call->count);
}

/* A block of another size than the root's is thrown away. */
static bool take_block(const team *all, const mcaload_coll_call *call, int peer,
                       const frame *theirs)
{
    const size_t bytes = (size_t)(theirs->signature >> SIGNATURE_BYTES_SHIFT);
    char *place =
        theirs->signature == signature_of(call) ? block_of(call, peer) : all->scratch->incoming;
    if (!fits_in_frame(theirs->signature))
        return team_receive(all, peer, place, bytes);
    memcpy(place, theirs->values, bytes);
    return true;
}

static bool answer_senders(const team *all, const mcaload_coll_call *call, const frame *frames,
                           uint64_t *merged)
{
    bool any_went_ahead = false;
    for (int place = 1; place < all->count; place++) {
        *merged = merge_signatures(*merged, frames[place].signature);
        any_went_ahead |= is_eager(frames[place].signature);
    }
    *merged = settle_gather(*merged, any_went_ahead);
    for (int place = 1; place < all->count; place++) {
        const int peer = team_step(all, all->self, place);
        if (is_eager(frames[place].signature) ? !take_block(all, call, peer, &frames[place])
                                              : !team_send(all, peer, merged, sizeof *merged))
            return false;
    }
    if (is_eager(*merged))
        copy_unless_same(block_of(call, all->self), call->send, call->count);
    return true;
}

mcaload_result checked_gather(const team *all, const mcaload_coll_call *call, algorithm *gather)
{
    const int place = team_step(all, all->self, -call->root);
    uint64_t merged = signature_of(call);
    frame *frames = (void *)all->scratch->partial;
    frames[place] = (frame){.signature = merged};
    if (fits_in_frame(merged))
        memcpy(frames[place].values, call->send, call->count);
    const bool connected =
        binomial_gather(all, frames, sizeof *frames, call->root) &&
        (place ? finish_sending(all, call, &merged) : answer_senders(all, call, frames, &merged)) &&
        (!is_of_a_call(merged) || is_eager(merged) || gather(all, call));
    return connected ? conclude_check(call, all->self, merged) : MCALOAD_FAIL;
}
