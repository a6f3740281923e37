/* Each sender gives the root a frame. It then sends a short block at once, and for any other waits
 * for the root's verdict. */
#include "common/checks.h"

#include <stdlib.h>
#include <string.h>

static bool tell_root(const team *all, const mcaload_coll_call *call, uint64_t *merged)
{
    frame own = {.signature = *merged};
    const bool eager = is_eager(own.signature), fits = fits_in_frame(own.signature);
    if (fits)
        memcpy(own.values, call->send, call->count);
    return team_send(all, call->root, &own, sizeof own) &&
           (fits || (eager ? team_send(all, call->root, call->send, call->count)
                           : team_receive(all, call->root, merged, sizeof *merged)));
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

/* Sets `*waiting` to a flag for each rank, unless all have gone ahead. */
static bool hear_senders(const team *all, const mcaload_coll_call *call, uint64_t *merged,
                         bool **waiting)
{
    bool any_went_ahead = false;
    for (int peer = 0; peer < all->count; peer++) {
        frame theirs;
        if (peer == all->self)
            continue;
        if (!team_receive(all, peer, &theirs, sizeof theirs))
            return false;
        *merged = merge_signatures(*merged, theirs.signature);
        if (is_eager(theirs.signature)) {
            any_went_ahead = true;
            if (!take_block(all, call, peer, &theirs))
                return false;
        } else if (*waiting || (*waiting = calloc((size_t)all->count, sizeof(bool)))) {
            (*waiting)[peer] = true;
        } else {
            (void)mcaload_fail(all->reason, "out of memory");
            return false;
        }
    }
    *merged = settle_gather(*merged, any_went_ahead);
    return true;
}

mcaload_result checked_gather(const team *all, const mcaload_coll_call *call, algorithm *gather)
{
    const bool is_root = all->self == call->root;
    uint64_t merged = signature_of(call);
    bool *waiting = NULL;
    bool connected =
        is_root ? hear_senders(all, call, &merged, &waiting) : tell_root(all, call, &merged);
    for (int peer = 0; connected && waiting && peer < all->count; peer++)
        connected = !waiting[peer] || team_send(all, peer, &merged, sizeof merged);
    free(waiting);
    if (connected && is_of_a_call(merged) && !is_eager(merged))
        connected = gather(all, call);
    else if (connected && is_of_a_call(merged) && is_root)
        copy_unless_same(block_of(call, all->self), call->send, call->count);
    return connected ? conclude_check(call, all->self, merged) : MCALOAD_FAIL;
}
