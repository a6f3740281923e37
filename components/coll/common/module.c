#include "common/module.h"

#include "common/scratch.h"

#include <stdlib.h>

static bool needs_scratch(const mcaload_coll_call *call)
{
    return call->function != MCALOAD_COLL_BARRIER && call->function != MCALOAD_COLL_BCAST &&
           call->function != MCALOAD_COLL_ALLGATHER;
}

mcaload_result module_run(mcaload_coll_module *interface, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    team_module *module = (team_module *)interface;
    team all = team_of_all(module->transport, reason);
    all.module = interface;
    if (needs_scratch(call) && !(all.scratch = scratch_borrow()))
        return mcaload_fail(reason, "out of memory");
    algorithm *const chosen = module->algorithms[call->function];
    mcaload_result result;
    if (call->function == MCALOAD_COLL_REDUCE && check_of(call))
        result = checked_reduce(&all, call, chosen);
    else if (call->function == MCALOAD_COLL_ALLREDUCE && check_of(call))
        result = checked_allreduce(&all, call, chosen);
    else if (call->function == MCALOAD_COLL_GATHER && check_of(call))
        result = checked_gather(&all, call, chosen);
    else if (call->function == MCALOAD_COLL_SCATTER && check_of(call))
        result = checked_scatter(&all, call, chosen, &module->held);
    else
        result = chosen(&all, call) ? MCALOAD_ACCEPT : MCALOAD_FAIL;
    if (all.scratch)
        scratch_return(all.scratch);
    return result;
}

team_module *module_offer(size_t bytes, algorithm *const algorithms[FUNCTION_COUNT],
                          const mcaload_coll_request *request, mcaload_answer *answer,
                          mcaload_reason *reason)
{
    team_module *module = calloc(1, bytes);
    if (!module || !scratch_reserve()) {
        free(module);
        (void)mcaload_fail(reason, "out of memory");
        return NULL;
    }
    *module = (team_module){.interface = {.size = sizeof module->interface, .run = module_run},
                            .transport = request->transport,
                            .algorithms = algorithms};
    for (int function = 0; function < FUNCTION_COUNT; function++)
        module->interface.offers |= algorithms[function] ? MCALOAD_COLL_BIT(function) : 0;
    module->interface.checks =
        MCALOAD_COLL_BIT(MCALOAD_COLL_REDUCE) | MCALOAD_COLL_BIT(MCALOAD_COLL_ALLREDUCE);
    if (request->transport->ranks <= MOST_FRAMES)
        module->interface.checks |=
            MCALOAD_COLL_BIT(MCALOAD_COLL_GATHER) | MCALOAD_COLL_BIT(MCALOAD_COLL_SCATTER);
    answer->module = module;
    return module;
}

void module_release(void *state, void *module)
{
    (void)state;
    scratch_unreserve();
    free(module);
}
