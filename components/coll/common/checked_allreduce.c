#include "common/checks.h"

#include <string.h>

/* Whatever their calls, all ranks first reduce a frame. This is the call whose values are in it, if
 * any, since a kernel has no argument for that. */
static _Thread_local const mcaload_coll_call *framed;

static void combine_frames(void *out, const void *left, const void *right, size_t count)
{
    if (!count)
        return;
    frame result, other;
    memcpy(&result, left, sizeof result);
    memcpy(&other, right, sizeof other);
    result.signature = merge_signatures(result.signature, other.signature);
    if (framed && result.signature == signature_of(framed))
        framed->combine(result.values, result.values, other.values, framed->count);
    memcpy(out, &result, sizeof result);
}

mcaload_result checked_allreduce(const team *all, const mcaload_coll_call *call,
                                 algorithm *allreduce)
{
    frame own = {.signature = signature_of(call)};
    const bool fits = fits_in_frame(own.signature);
    if (fits)
        memcpy(own.values, call->send, bytes_of(call));
    const mcaload_coll_call of_frames = {.size = sizeof of_frames,
                                         .function = call->function,
                                         .send = &own,
                                         .receive = &own,
                                         .count = 1,
                                         .width = sizeof own,
                                         .combine = combine_frames};
    const mcaload_coll_call *outer = framed; /* a host's transport may run callbacks */
    framed = fits ? call : NULL;
    const bool connected = allreduce(all, &of_frames);
    framed = outer;
    if (!connected)
        return MCALOAD_FAIL;
    if (!is_of_a_call(own.signature))
        return conclude_check(call, all->self, own.signature);
    if (!fits)
        return allreduce(all, call) ? MCALOAD_ACCEPT : MCALOAD_FAIL;
    memcpy(call->receive, own.values, bytes_of(call));
    return MCALOAD_ACCEPT;
}
