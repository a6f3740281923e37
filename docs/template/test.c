/* Selects the component as a host would, from the directory that is its argument. */
#include "interface.h"

#include <mcaload/mcaload.h>

typedef struct trial {
    const char *weight;
    int items;
    mcaload_status status;
    double cost;
} trial;

static const trial trials[] = {{"0.25", 8, MCALOAD_OK, 2},
                               {"0.25", 101, MCALOAD_ERR_NONE, 0},
                               {"7", 8, MCALOAD_ERR_SETTING, 0}};

static bool passes(mcaload_context *context, const trial *expected)
{
    const mcaload_framework_options options = {
        .size = sizeof options, .name = "example", .interface_version = INTERFACE_VERSION};
    const example_request request = {expected->items};
    const mcaload_selection_options selecting = {.size = sizeof selecting, .request = &request};
    mcaload_framework *framework = NULL;
    mcaload_module *module = NULL;
    mcaload_error error = {""};
    mcaload_status status =
        mcaload_context_set(context, "example_starter_weight", expected->weight, &error);
    if (status == MCALOAD_OK)
        status = mcaload_framework_open(context, &options, &framework, &error);
    if (status == MCALOAD_OK)
        status = mcaload_select_one(framework, &selecting, &module, &error);
    const example_module *chosen = mcaload_module_get(module);
    const double cost = chosen ? chosen->cost(chosen) : 0;
    mcaload_module_release(module);
    mcaload_framework_close(framework);
    printf("weight %s, %d items: status %d, cost %g %s\n", expected->weight, expected->items,
           (int)status, cost, error.message);
    return status == expected->status && cost == expected->cost;
}

int main(int argc, char **argv)
{
    const mcaload_context_options options = {.size = sizeof options,
                                             .project = "starter-test",
                                             .component_path = argc > 1 ? argv[1] : ".",
                                             .log = mcaload_log_to_stderr};
    mcaload_context *context;
    mcaload_error error;
    if (mcaload_context_new(&options, &context, &error) != MCALOAD_OK) {
        puts(error.message);
        return 1;
    }
    bool passed = true;
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        passed = passes(context, &trials[i]) && passed;
    mcaload_context_free(context);
    return !passed;
}
