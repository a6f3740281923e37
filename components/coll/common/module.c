#include "common/module.h"

#include <stdlib.h>

mcaload_result run_module(mcaload_coll_module *interface, const mcaload_coll_call *call,
                          mcaload_reason *reason)
{
    team_module *module = (team_module *)interface;
    const team all = team_of_all(module->transport, module->scratch, reason);
    return module->serve(module, &all, call) ? MCALOAD_ACCEPT : MCALOAD_FAIL;
}

team_module *offer_module(size_t bytes, serve_fn *serve, const mcaload_coll_request *request,
                          mcaload_answer *answer, mcaload_reason *reason)
{
    team_module *module = calloc(1, bytes);
    scratch *area = malloc(sizeof *area);
    if (!module || !area) {
        free(module);
        free(area);
        (void)mcaload_fail(reason, "out of memory");
        return NULL;
    }
    *module = (team_module){
        .interface = {.size = sizeof module->interface, .offers = ALL_FUNCTIONS, .run = run_module},
        .transport = request->transport,
        .serve = serve,
        .scratch = area};
    answer->module = module;
    return module;
}

void release_module(void *state, void *module)
{
    (void)state;
    free(((team_module *)module)->scratch);
    free(module);
}
