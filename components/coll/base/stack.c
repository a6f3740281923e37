/* Stacking modules by priority, so that every rank ends with the same stack. */
#include "base/comm.h"
#include "base/message.h"
#include "base/verdict.h"

#include <stdlib.h>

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
    OFFER_ALL_CALLS
} offer;

/* Gives the functions that all ranks offer, and in `certain` those that none may decline. */
static bool common_offers(builder *build, const mcaload_coll_module *module, unsigned *offered,
                          unsigned *certain)
{
    int64_t offers[FUNCTION_COUNT];
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const unsigned bit = MCALOAD_COLL_BIT(function);
        offers[function] = !(module->offers & bit)       ? OFFER_NONE
                           : (module->may_decline & bit) ? OFFER_SOME_CALLS
                                                         : OFFER_ALL_CALLS;
    }
    *offered = *certain = 0;
    if (!agree_over_transport(&build->comm->transport, offers, FUNCTION_COUNT))
        return false;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        *offered |= offers[function] != OFFER_NONE ? MCALOAD_COLL_BIT(function) : 0;
        *certain |= offers[function] == OFFER_ALL_CALLS ? MCALOAD_COLL_BIT(function) : 0;
    }
    return true;
}

static verdict judge(const builder *build, const mcaload_module *handle, mcaload_result result,
                     mcaload_reason *reason)
{
    verdict_kind kind = mcaload_module_describe(handle)->required ? VERDICT_FATAL : VERDICT_FAILED;
    if (result == MCALOAD_ACCEPT || result == MCALOAD_DECLINE)
        kind = result == MCALOAD_ACCEPT ? VERDICT_FINE : VERDICT_DECLINED;
    reason->text[sizeof reason->text - 1] = '\0';
    return reach_verdict(&build->comm->transport, kind,
                         *reason->text ? reason->text : "it gave no reason");
}

/* Collective. Puts the module on the stack, which then owns `handle`, if the verdict is fine. */
static verdict try_module(builder *build, mcaload_module *handle)
{
    mcaload_coll_module *module = mcaload_module_get(handle);
    mcaload_reason reason = {{0}};
    const bool whole = module && module->size >= sizeof *module && module->run;
    layer *added = whole ? calloc(1, sizeof *added) : NULL;
    if (!added) {
        (void)mcaload_fail(&reason, whole ? "out of memory" : "its module lacks `size` or `run`");
        return judge(build, handle, MCALOAD_FAIL, &reason);
    }
    verdict found = judge(build, handle, MCALOAD_ACCEPT, &reason);
    unsigned offered = 0, certain = 0;
    if (found.kind == VERDICT_FINE && !common_offers(build, module, &offered, &certain))
        found = (verdict){VERDICT_CUT_OFF, build->comm->transport.rank, {"the transport failed"}};
    if (found.kind == VERDICT_FINE && !(offered & build->open))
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
                     .serves = offered & build->open};
    *build->end = added;
    build->end = &added->beneath;
    build->open &= ~certain;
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
    mcaload_module_release(handle);
    if (found->kind == VERDICT_CUT_OFF)
        return FAILURE(error, MCALOAD_ERR_RANKS, "%s", line.message);
    if (found->kind == VERDICT_FATAL)
        return FAILURE(error, MCALOAD_ERR_COMPONENT,
                       "%s; take it out of the `coll` list to go on without it", line.message);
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

mcaload_status build_stack(mcaload_coll_comm *comm, mcaload_framework *framework,
                           mcaload_error *error)
{
    const mcaload_selection_options options = {.size = sizeof options,
                                               .request = &comm->request,
                                               .agree = agree_over_transport,
                                               .agree_data = &comm->transport};
    builder build = {.comm = comm, .end = &comm->top, .open = ALL_FUNCTIONS};
    mcaload_selection *selection;
    mcaload_status status = mcaload_selection_new(framework, &options, &selection, error);
    while (status == MCALOAD_OK && build.open) {
        mcaload_module *handle;
        status = mcaload_selection_next(selection, &handle, error);
        if (status != MCALOAD_OK || !handle)
            break;
        const verdict found = try_module(&build, handle);
        if (found.kind != VERDICT_FINE)
            status = drop_module(&build, handle, &found, error);
    }
    if (status == MCALOAD_OK && !comm->top)
        status = explain_empty_stack(&build, selection, error);
    mcaload_selection_free(selection);
    return status;
}

void free_stack(mcaload_coll_comm *comm)
{
    while (comm->top) {
        layer *top = comm->top;
        comm->top = top->beneath;
        mcaload_module_release(top->handle);
        free(top);
    }
}
