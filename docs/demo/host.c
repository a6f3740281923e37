/* A host on mcaload. It takes every module on offer in plugins/, and only then calls each, so that
 * all of them are in the process together. */
#include "demo.h"

#include <mcaload/mcaload.h>

enum {
    MOST_MODULES = 8
};

static mcaload_status call_each(mcaload_selection *selection, mcaload_error *error)
{
    mcaload_module *modules[MOST_MODULES];
    mcaload_status status = MCALOAD_OK;
    size_t count = 0;
    while (count < MOST_MODULES &&
           !(status = mcaload_selection_next(selection, &modules[count], error)) && modules[count])
        count++;

    for (size_t i = 0; i < count; i++) {
        const demo_module *module = mcaload_module_get(modules[i]);
        printf("%s: barrier set up by %s\n", mcaload_module_describe(modules[i])->name,
               module->barrier());
    }
    const mcaload_candidate *candidate;
    for (size_t i = 0; (candidate = mcaload_selection_candidate(selection, i)); i++)
        if (candidate->outcome != MCALOAD_OUTCOME_SELECTED)
            printf("%s: left out: %s\n", candidate->name, candidate->reason);

    while (count)
        mcaload_module_release(modules[--count]);
    return status;
}

int main(void)
{
    const mcaload_context_options options = {.size = sizeof options,
                                             .project = "demo",
                                             .component_path = "plugins",
                                             .log = mcaload_log_to_stderr};
    const mcaload_framework_options coll = {
        .size = sizeof coll, .name = "coll", .interface_version = DEMO_INTERFACE};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_selection *selection = NULL;
    mcaload_error error;
    const bool failed = mcaload_context_new(&options, &context, &error) ||
                        mcaload_framework_open(context, &coll, &framework, &error) ||
                        mcaload_selection_new(framework, NULL, &selection, &error) ||
                        call_each(selection, &error);
    if (failed)
        (void)fprintf(stderr, "host: %s\n", error.message);
    mcaload_selection_free(selection);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return failed;
}
