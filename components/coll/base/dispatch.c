#include "base/dispatch.h"

#include "base/functions.h"
#include "base/message.h"
#include "common/checks.h"
#include "common/trees.h"

#include <stdlib.h>

static bool can_take(const layer *at, const mcaload_coll_call *call)
{
    return (at->serves & MCALOAD_COLL_BIT(call->function)) &&
           (at->knows_complex || call->type < MCALOAD_COLL_FLOAT_COMPLEX);
}

static mcaload_status abstention(const mcaload_coll_call *call, mcaload_error *error)
{
    return FAILURE(error, MCALOAD_ERR_NONE, "%s: a rank abstains",
                   function_table[call->function].name);
}

mcaload_status dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                        mcaload_error *error)
{
    const char *function = function_table[call->function].name;
    const layer *last = NULL;
    mcaload_reason reason;
    for (layer *at = comm->top; at; at = at->beneath) {
        if (!can_take(at, call))
            continue;
        *reason.text = '\0';
        comm->running = at;
        const mcaload_result result = at->module->run(at->module, call, &reason);
        comm->running = NULL;
        if (result == MCALOAD_ACCEPT) {
            at->calls[call->function] += !(call->check && call->check->differs);
            return MCALOAD_OK;
        }
        reason.text[sizeof reason.text - 1] = '\0';
        if (result != MCALOAD_DECLINE) {
            comm->state = COMM_BROKEN;
            return FAILURE(error, MCALOAD_ERR_COMPONENT, "%s failed in component %s: %s", function,
                           at->name, reason.text);
        }
        if (call->check)
            return abstention(call, error);
        last = at;
    }
    if (last)
        return FAILURE(error, MCALOAD_ERR_NONE,
                       "component %s declined this %s (%s) and none is beneath it; allow basic",
                       last->name, function, reason.text);
    return FAILURE(error, MCALOAD_ERR_NONE, "no selected component offers %s%s; allow basic",
                   function, call->type < MCALOAD_COLL_FLOAT_COMPLEX ? "" : " on complex numbers");
}

static mcaload_status cut_off(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                              const mcaload_reason *reason, mcaload_error *error)
{
    comm->state = COMM_BROKEN;
    return FAILURE(error, MCALOAD_ERR_COMPONENT, "%s failed: %s",
                   function_table[call->function].name, reason->text);
}

/* A dissemination, after which every rank has the signature of them all. */
static bool merge_over_transport(const team *all, uint64_t *merged)
{
    for (int distance = 1; distance < all->count; distance *= 2) {
        uint64_t theirs;
        if (!team_exchange(all, team_step(all, all->self, distance), merged, sizeof *merged,
                           team_step(all, all->self, -distance), &theirs, sizeof theirs))
            return false;
        *merged = merge_signatures(*merged, theirs);
    }
    return true;
}

/* For a bcast, the receivers have heard the root's signature, which is `roots`. */
static mcaload_status compare_and_dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                           uint64_t roots, mcaload_error *error)
{
    mcaload_reason reason;
    const team all = team_of_all(&comm->transport, &reason);
    uint64_t merged = signature_of(call);
    const bool eager = call->function == MCALOAD_COLL_BCAST && is_eager_bcast(roots);
    if (!eager && !merge_over_transport(&all, &merged))
        return cut_off(comm, call, &reason, error);
    if (!is_of_a_call(merged))
        return merged == SIGNATURE_DIFFERS &&
                       conclude_check(call, all.self, merged) == MCALOAD_ACCEPT
                   ? MCALOAD_OK
                   : abstention(call, error);
    mcaload_coll_call plain = *call;
    plain.check = NULL;
    return dispatch(comm, &plain, error);
}

static bool is_checked_by_module(const mcaload_coll_comm *comm, const mcaload_coll_call *call)
{
    return comm->checked_by_module & MCALOAD_COLL_BIT(call->function);
}

/* Receives a bcast at the root's size, and keeps what fits. A short one needs no memory, since its
 * root has gone ahead. This is not inlined, so that only such a call takes the stack space. */
__attribute__((noinline)) static mcaload_status
follow_root(mcaload_coll_comm *comm, const mcaload_coll_call *call, mcaload_error *error)
{
    char spare[MCALOAD_COLL_EAGER_BYTES];
    const size_t bytes = call->check->root_bytes;
    char *whole = bytes <= sizeof spare ? spare : malloc(bytes);
    mcaload_coll_check alike = {.size = sizeof alike};
    mcaload_coll_call as_root = *call;
    as_root.send = as_root.receive = whole;
    as_root.count = bytes;
    as_root.check = &alike;
    const uint64_t roots = signature_of(&as_root);
    alike.abstains = !whole;
    const mcaload_status status = is_checked_by_module(comm, call)
                                      ? dispatch(comm, &as_root, error)
                                      : compare_and_dispatch(comm, &as_root, roots, error);
    if (status == MCALOAD_OK && whole)
        copy_unless_same(call->receive, whole, call->count < bytes ? call->count : bytes);
    if (whole != spare)
        free(whole);
    return status;
}

mcaload_status dispatch_checked(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                mcaload_error *error)
{
    const bool is_bcast = call->function == MCALOAD_COLL_BCAST;
    if (is_checked_by_module(comm, call)) {
        const mcaload_status status = dispatch(comm, call, error);
        return status == MCALOAD_OK && is_bcast && call->check->differs
                   ? follow_root(comm, call, error)
                   : status;
    }
    mcaload_reason reason;
    const team all = team_of_all(&comm->transport, &reason);
    uint64_t roots = signature_of(call);
    if (is_bcast && !binomial_bcast(&all, &roots, sizeof roots, call->root))
        return cut_off(comm, call, &reason, error);
    return is_bcast && must_follow_root(call, roots)
               ? follow_root(comm, call, error)
               : compare_and_dispatch(comm, call, roots, error);
}
