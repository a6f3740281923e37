#include "base/stack.h"

#include "base/dispatch.h"
#include "base/message.h"
#include "base/verdict.h"

#include <stdlib.h>

#define MODULE_HAS(module, member) MCALOAD_COLL_HAS(mcaload_coll_module, module, member)

enum {
    FUNCTIONS_OF_0_2 = MCALOAD_COLL_BIT(MCALOAD_COLL_GATHER) - 1
};

typedef struct builder {
    mcaload_coll_comm *comm;
    layer **end;
    unsigned open;         /* functions that still lack a module which never declines */
    mcaload_error dropped; /* why modules that were selected are not in the stack */
} builder;

/* Ordered so that the minimum over all ranks is what can be relied on. */
typedef enum offer {
    OFFER_NONE,
    OFFER_SOME_CALLS,
    OFFER_ALL_CALLS,
    OFFER_CHECKED_CALLS
} offer;

/* What a module does on every rank. */
typedef struct abilities {
    unsigned offered, certain, checked; /* functions; each set is within the one before */
    bool is_current;
} abilities;

static offer own_offer(const mcaload_coll_module *module, unsigned bit)
{
    if (!(module->offers & bit & (MODULE_HAS(module, checks) ? ALL_FUNCTIONS : FUNCTIONS_OF_0_2)))
        return OFFER_NONE;
    if (module->may_decline & bit)
        return OFFER_SOME_CALLS;
    return MODULE_HAS(module, checks) && (module->checks & bit) ? OFFER_CHECKED_CALLS
                                                                : OFFER_ALL_CALLS;
}

static bool agree_on_abilities(builder *build, const mcaload_coll_module *module, abilities *common)
{
    int64_t offers[FUNCTION_COUNT + 1] = {[FUNCTION_COUNT] = MODULE_HAS(module, checks)};
    for (int function = 0; function < FUNCTION_COUNT; function++)
        offers[function] = own_offer(module, MCALOAD_COLL_BIT(function));
    if (!agree_over_transport(&build->comm->transport, offers, FUNCTION_COUNT + 1))
        return false;
    *common = (abilities){.is_current = offers[FUNCTION_COUNT]};
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const unsigned bit = MCALOAD_COLL_BIT(function);
        common->offered |= offers[function] >= OFFER_SOME_CALLS ? bit : 0;
        common->certain |= offers[function] >= OFFER_ALL_CALLS ? bit : 0;
        common->checked |= offers[function] >= OFFER_CHECKED_CALLS ? bit : 0;
    }
    return true;
}

/* The first rule that names the module's component, or NULL. */
static const rule *rule_for(const builder *build, const mcaload_module *handle)
{
    const rule_list *rules = &build->comm->rules;
    for (size_t i = 0; i < rules->count; i++)
        if (rule_names(&rules->items[i], mcaload_module_describe(handle)->name))
            return &rules->items[i];
    return NULL;
}

static verdict judge(const builder *build, const mcaload_module *handle, mcaload_result result,
                     mcaload_reason *reason)
{
    verdict_kind kind = mcaload_module_describe(handle)->required || rule_for(build, handle)
                            ? VERDICT_FATAL
                            : VERDICT_FAILED;
    if (result == MCALOAD_ACCEPT || result == MCALOAD_DECLINE)
        kind = result == MCALOAD_ACCEPT ? VERDICT_FINE : VERDICT_DECLINED;
    reason->text[sizeof reason->text - 1] = '\0';
    return reach_verdict(&build->comm->transport, kind,
                         *reason->text ? reason->text : "it gave no reason");
}

/* Returns why the module cannot be used, or NULL. Release 0.2's modules end with `progress`. */
static const char *module_defect(const mcaload_coll_module *module)
{
    if (!module || !MODULE_HAS(module, run) || !module->run)
        return "its module lacks `size` or `run`";
    return MODULE_HAS(module, progress) ? NULL : "it was built for mcaload 0.1, so rebuild it";
}

/* Collective. Puts the module on the stack, which then owns `handle`, if the verdict is fine. */
static verdict try_module(builder *build, mcaload_module *handle)
{
    mcaload_coll_module *module = mcaload_module_get(handle);
    mcaload_reason reason = {{0}};
    const char *defect = module_defect(module);
    layer *added = defect ? NULL : calloc(1, sizeof *added);
    if (!added) {
        (void)mcaload_fail(&reason, "%s", defect ? defect : "out of memory");
        return judge(build, handle, MCALOAD_FAIL, &reason);
    }
    verdict found = judge(build, handle, MCALOAD_ACCEPT, &reason);
    abilities common = {0};
    if (found.kind == VERDICT_FINE && !agree_on_abilities(build, module, &common))
        found = (verdict){VERDICT_CUT_OFF, build->comm->transport.rank, {"the transport failed"}};
    if (found.kind == VERDICT_FINE && !(common.offered & build->open) && !rule_for(build, handle))
        found = (verdict){VERDICT_DECLINED, 0, {"it offers no function that is still needed"}};
    if (found.kind == VERDICT_FINE) {
        const mcaload_result enabled =
            module->enable ? module->enable(module, &reason) : MCALOAD_ACCEPT;
        found = judge(build, handle, enabled, &reason);
    }
    if (found.kind != VERDICT_FINE) {
        free(added);
        return found;
    }
    *added = (layer){.handle = handle,
                     .module = module,
                     .name = mcaload_module_describe(handle)->name,
                     .offers = common.offered,
                     .serves = common.offered & build->open,
                     .checks = common.checked,
                     .is_current = common.is_current};
    *build->end = added;
    build->end = &added->beneath;
    for (size_t i = 0; i < build->comm->rules.count; i++)
        if (rule_names(&build->comm->rules.items[i], added->name))
            build->comm->rules.items[i].layer = added;
    build->open &= ~common.certain;
    /* A stack that was complete in release 0.2 loads nothing more. */
    if (!common.is_current && !(build->open & FUNCTIONS_OF_0_2))
        build->open = 0;
    return found;
}

static void add_reason(mcaload_error *reasons, const char *name, const char *reason)
{
    const mcaload_error before = *reasons;
    compose(reasons, "%s; %s: %s", before.message, name, reason);
}

static mcaload_status drop_module(builder *build, mcaload_module *handle, const verdict *found,
                                  mcaload_error *error)
{
    const mcaload_coll_comm *comm = build->comm;
    const char *name = mcaload_module_describe(handle)->name;
    const bool declined = found->kind == VERDICT_DECLINED;
    mcaload_error line;
    compose(&line, "component %s %s on rank %d: %s", name,
            declined ? "declined" : "could not be enabled", found->rank, found->why.message);
    add_reason(&build->dropped, name, found->why.message);
    const bool required = mcaload_module_describe(handle)->required;
    mcaload_module_release(handle);
    if (found->kind == VERDICT_CUT_OFF) {
        build->comm->state = COMM_BROKEN;
        return FAILURE(error, MCALOAD_ERR_RANKS, "%s", line.message);
    }
    if (found->kind == VERDICT_FATAL)
        return FAILURE(error, MCALOAD_ERR_COMPONENT, "%s; take it out of %s to go on without it",
                       line.message, required ? "the `coll` list" : "coll_base_rules");
    if (comm->transport.rank == found->rank)
        comm->services->log(comm->services, declined ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING,
                            line.message);
    return MCALOAD_OK;
}

static mcaload_status explain_empty_stack(builder *build, const mcaload_selection *selection,
                                          mcaload_error *error)
{
    const mcaload_candidate *candidate;
    for (size_t i = 0; (candidate = mcaload_selection_candidate(selection, i)); i++)
        if (candidate->outcome != MCALOAD_OUTCOME_SELECTED)
            add_reason(&build->dropped, candidate->name, candidate->reason);
    return FAILURE(error, MCALOAD_ERR_NONE, "no coll component can serve this communicator%s",
                   *build->dropped.message ? build->dropped.message
                                           : "; none was found, so check mca_base_component_path");
}

/* All ranks reach the same components, so they answer alike. */
static bool rules_still_wait(const rule_list *rules, const mcaload_selection *selection)
{
    for (size_t i = 0; i < rules->count; i++) {
        const mcaload_candidate *named = rule_candidate(&rules->items[i], selection);
        if (named && (named->outcome == MCALOAD_OUTCOME_NOT_REACHED ||
                      named->outcome == MCALOAD_OUTCOME_OUTRANKED))
            return true;
    }
    return false;
}

/* Collective. A rule's component may decline the communicator, but not fail or lack the function.
 */
static mcaload_status confirm_rules(mcaload_coll_comm *comm, const mcaload_selection *selection,
                                    mcaload_error *error)
{
    mcaload_error problem = {""}, why = {""};
    for (size_t i = 0; i < comm->rules.count && !*why.message; i++) {
        const rule *each = &comm->rules.items[i];
        const mcaload_candidate *named = rule_candidate(each, selection);
        if (each->layer && !(each->layer->offers & MCALOAD_COLL_BIT(each->function)))
            compose(&problem, "names a component that does not offer that function; name another");
        else if (named && named->outcome >= MCALOAD_OUTCOME_FAILED)
            compose(&problem,
                    "names a component that cannot be used on rank %d (%s); repair it, or take the "
                    "rule out",
                    comm->transport.rank, named->reason);
        if (*problem.message)
            rule_explain(&comm->rules, each, problem.message, &why);
    }
    const verdict found =
        reach_verdict(&comm->transport, *why.message ? VERDICT_FATAL : VERDICT_FINE, why.message);
    if (found.kind == VERDICT_FINE)
        return MCALOAD_OK;
    if (found.kind == VERDICT_CUT_OFF)
        comm->state = COMM_BROKEN;
    return FAILURE(error, found.kind == VERDICT_FATAL ? MCALOAD_ERR_COMPONENT : MCALOAD_ERR_RANKS,
                   "%s", found.why.message);
}

void stack_progress(const mcaload_coll_comm *comm)
{
    for (const layer *at = comm->top; at && comm->state == COMM_WORKING; at = at->beneath)
        if (at != comm->running && at->module->progress)
            at->module->progress(at->module);
}

static bool exchange_through_host(void *data, int to, const void *send, size_t send_bytes, int from,
                                  void *receive, size_t receive_bytes)
{
    const mcaload_coll_transport *host = &((const mcaload_coll_comm *)data)->host;
    return host->exchange(host->data, to, send, send_bytes, from, receive, receive_bytes);
}

static void progress_everything(void *data)
{
    const mcaload_coll_comm *comm = data;
    if (comm->host.progress)
        comm->host.progress(comm->host.data);
    stack_progress(comm);
}

/* A rank that waits in one module may be waited for in another. */
static void share_progress(mcaload_coll_comm *comm)
{
    for (const layer *at = comm->top; at; at = at->beneath) {
        if (!at->module->progress)
            continue;
        comm->transport.data = comm;
        comm->transport.exchange = exchange_through_host;
        comm->transport.progress = progress_everything;
    }
}

mcaload_status stack_build(mcaload_coll_comm *comm, mcaload_framework *framework,
                           mcaload_error *error)
{
    const mcaload_selection_options options = {.size = sizeof options,
                                               .request = &comm->request,
                                               .agree = agree_over_transport,
                                               .agree_data = &comm->transport};
    builder build = {.comm = comm, .end = &comm->top, .open = ALL_FUNCTIONS};
    mcaload_selection *selection;
    mcaload_status status = mcaload_selection_new(framework, &options, &selection, error);
    while (status == MCALOAD_OK && (build.open || rules_still_wait(&comm->rules, selection))) {
        mcaload_module *handle;
        status = mcaload_selection_next(selection, &handle, error);
        if (status != MCALOAD_OK || !handle)
            break;
        if (!build.open && !rule_for(&build, handle)) {
            mcaload_module_release(handle);
            continue;
        }
        const verdict found = try_module(&build, handle);
        if (found.kind != VERDICT_FINE)
            status = drop_module(&build, handle, &found, error);
    }
    if (status == MCALOAD_OK && comm->rules.count)
        status = confirm_rules(comm, selection, error);
    if (status == MCALOAD_OK && !comm->top)
        status = explain_empty_stack(&build, selection, error);
    mcaload_selection_free(selection);
    share_progress(comm);
    dispatch_prepare(comm);
    return status;
}

bool stack_needs_disable(const mcaload_coll_comm *comm)
{
    const layer *at = comm->top;
    while (at && !at->module->disable)
        at = at->beneath;
    return at != NULL;
}

void stack_disable(mcaload_coll_comm *comm)
{
    if (comm->state != COMM_WORKING)
        return;
    comm->state = COMM_DISABLED;
    for (const layer *at = comm->top; at; at = at->beneath)
        if (at->module->disable)
            at->module->disable(at->module);
}

void stack_free(mcaload_coll_comm *comm)
{
    while (comm->top) {
        layer *top = comm->top;
        comm->top = top->beneath;
        mcaload_module_release(top->handle);
        free(top);
    }
}
