#include "common/checks.h"

bool must_follow_root(const mcaload_coll_call *call, uint64_t roots)
{
    if (roots == signature_of(call) || !is_of_a_call(roots) ||
        (call->check->abstains && !is_eager(roots)))
        return false;
    call->check->differs = true;
    call->check->root_bytes = (size_t)(roots >> SIGNATURE_BYTES_SHIFT);
    return true;
}

mcaload_result conclude_check(const mcaload_coll_call *call, int self, uint64_t merged)
{
    if (is_of_a_call(merged))
        return MCALOAD_ACCEPT;
    if (call->function == MCALOAD_COLL_REDUCE) {
        /* Other ranks may have gone ahead, so the root alone reports, and all must abstain. */
        call->check->differs = self == call->root && merged != SIGNATURE_ABSTAINS;
        return call->check->abstains && !call->check->differs ? MCALOAD_DECLINE : MCALOAD_ACCEPT;
    }
    if (merged != SIGNATURE_DIFFERS || is_from_root(call->function))
        return MCALOAD_DECLINE;
    call->check->differs = call->function != MCALOAD_COLL_GATHER || self == call->root;
    return MCALOAD_ACCEPT;
}
