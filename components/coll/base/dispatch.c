#include "base/dispatch.h"

#include "base/functions.h"
#include "base/message.h"
#include "common/checks.h"
#include "common/trees.h"

#include <stdlib.h>

static bool is_newer_than_0_2(const mcaload_coll_call *call)
{
    return call->type > MCALOAD_COLL_DOUBLE || call->op > MCALOAD_COLL_MAX;
}

static bool can_take(const layer *at, const mcaload_coll_call *call)
{
    return (at->offers & MCALOAD_COLL_BIT(call->function)) &&
           (at->is_current || !is_newer_than_0_2(call));
}

layer *dispatch_first(const mcaload_coll_comm *comm, mcaload_coll_function function, size_t bytes)
{
    for (size_t i = 0; i < comm->rules.count; i++)
        if (rule_covers(&comm->rules.items[i], function, bytes))
            return comm->rules.items[i].layer;
    layer *at = comm->top;
    while (at && !(at->serves & MCALOAD_COLL_BIT(function)))
        at = at->beneath;
    return at;
}

void dispatch_prepare(mcaload_coll_comm *comm)
{
    for (size_t i = 0; i < comm->rules.count; i++)
        if (comm->rules.items[i].layer && rule_has_range(&comm->rules.items[i]))
            comm->split |= MCALOAD_COLL_BIT(comm->rules.items[i].function);
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const unsigned bit = MCALOAD_COLL_BIT(function);
        layer *first = dispatch_first(comm, (mcaload_coll_function)function, 1);
        /* Where ranks go ahead, they must first learn that all chose one module. */
        if (first && (first->checks & bit) &&
            !((comm->split & bit) && function_table[function].has_root))
            comm->checkers[function] = first;
    }
}

static mcaload_status abstention(const mcaload_coll_call *call, mcaload_error *error)
{
    return FAILURE(error, MCALOAD_ERR_NONE, "%s: a rank abstains",
                   function_table[call->function].name);
}

/* Gives MCALOAD_ERR_NONE, with `reason` and not `error`, if the module declines. */
static inline mcaload_status ask(mcaload_coll_comm *comm, layer *at, const mcaload_coll_call *call,
                                 mcaload_reason *reason, mcaload_error *error)
{
    *reason->text = '\0';
    comm->running = at;
    const mcaload_result result = at->module->run(at->module, call, reason);
    comm->running = NULL;
    if (result == MCALOAD_ACCEPT) {
        at->calls[call->function] += !(call->check && call->check->differs);
        return MCALOAD_OK;
    }
    reason->text[sizeof reason->text - 1] = '\0';
    if (result == MCALOAD_DECLINE)
        return MCALOAD_ERR_NONE;
    comm->state = COMM_BROKEN;
    return FAILURE(error, MCALOAD_ERR_COMPONENT, "%s failed in component %s: %s",
                   function_table[call->function].name, at->name, reason->text);
}

mcaload_status dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                        mcaload_error *error)
{
    const layer *last = NULL;
    mcaload_reason reason;
    mcaload_status status = MCALOAD_ERR_NONE;
    for (size_t i = 0; i < comm->rules.count && status == MCALOAD_ERR_NONE; i++) {
        const rule *each = &comm->rules.items[i];
        if (rule_covers(each, call->function, bytes_of(call)) && can_take(each->layer, call)) {
            status = ask(comm, each->layer, call, &reason, error);
            last = each->layer;
        }
    }
    for (layer *at = comm->top; at && status == MCALOAD_ERR_NONE; at = at->beneath) {
        if (at->serves && at != last && can_take(at, call)) {
            status = ask(comm, at, call, &reason, error);
            last = at;
        }
    }
    if (status != MCALOAD_ERR_NONE)
        return status;
    const char *function = function_table[call->function].name;
    if (last)
        return FAILURE(error, MCALOAD_ERR_NONE,
                       "component %s declined this %s (%s) and none is beneath it; allow basic",
                       last->name, function, reason.text);
    return FAILURE(error, MCALOAD_ERR_NONE,
                   "no selected component offers %s%s; allow basic, or name it in coll_base_rules",
                   function, is_newer_than_0_2(call) ? " with this type and operation" : "");
}

/* The function must have a checker. */
static mcaload_status ask_checker(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                  mcaload_error *error)
{
    mcaload_reason reason;
    const mcaload_status status = ask(comm, comm->checkers[call->function], call, &reason, error);
    return status == MCALOAD_ERR_NONE ? abstention(call, error) : status;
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

/* For a bcast or scatter, the receivers have heard the root's signature, which is `roots`. */
static mcaload_status compare_and_dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                           uint64_t roots, mcaload_error *error)
{
    mcaload_reason reason;
    const team all = team_of_all(&comm->transport, &reason);
    uint64_t merged = signature_of(call);
    const bool eager = is_from_root(call->function) && is_eager(roots);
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

/* Receives a bcast or scatter at the root's size, and keeps what fits. A short one needs no memory,
 * since its root has gone ahead. This is not inlined, so that only such a call takes the stack
 * space. */
__attribute__((noinline)) static mcaload_status
follow_root(mcaload_coll_comm *comm, const mcaload_coll_call *call, mcaload_error *error)
{
    char spare[MCALOAD_COLL_EAGER_BYTES];
    const size_t bytes = call->check->root_bytes;
    char *whole = bytes <= sizeof spare ? spare : malloc(bytes);
    mcaload_coll_check alike = {.size = sizeof alike};
    mcaload_coll_call as_root = *call;
    as_root.send = call->function == MCALOAD_COLL_BCAST ? whole : NULL;
    as_root.receive = whole;
    as_root.count = bytes;
    as_root.check = &alike;
    const uint64_t roots = signature_of(&as_root);
    alike.abstains = !whole;
    const mcaload_status status = comm->checkers[call->function]
                                      ? ask_checker(comm, &as_root, error)
                                      : compare_and_dispatch(comm, &as_root, roots, error);
    if (status == MCALOAD_OK && whole)
        copy_unless_same(call->receive, whole, call->count < bytes ? call->count : bytes);
    if (whole != spare)
        free(whole);
    return status;
}

/* For a function with no root whose module depends on the size. All ranks go to the checker, so
 * that a short call costs no more than without rules. Those that belong to another module abstain
 * there, and the framework then compares. */
static mcaload_status dispatch_split(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                     mcaload_error *error)
{
    mcaload_coll_check elsewhere = {.size = sizeof elsewhere, .abstains = true};
    const mcaload_coll_call absent = {
        .size = sizeof absent, .function = call->function, .width = 1, .check = &elsewhere};
    const bool belongs =
        dispatch_first(comm, call->function, bytes_of(call)) == comm->checkers[call->function];
    const mcaload_status status = ask_checker(comm, belongs ? call : &absent, error);
    return status == MCALOAD_ERR_NONE ? compare_and_dispatch(comm, call, 0, error) : status;
}

mcaload_status dispatch_checked(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                mcaload_error *error)
{
    const bool from_root = is_from_root(call->function);
    if (comm->checkers[call->function]) {
        if (comm->split & MCALOAD_COLL_BIT(call->function))
            return dispatch_split(comm, call, error);
        const mcaload_status status = ask_checker(comm, call, error);
        return status == MCALOAD_OK && from_root && call->check->differs
                   ? follow_root(comm, call, error)
                   : status;
    }
    mcaload_reason reason;
    const team all = team_of_all(&comm->transport, &reason);
    uint64_t roots = signature_of(call);
    if (from_root && !binomial_bcast(&all, &roots, sizeof roots, call->root))
        return cut_off(comm, call, &reason, error);
    return from_root && must_follow_root(call, roots)
               ? follow_root(comm, call, error)
               : compare_and_dispatch(comm, call, roots, error);
}
