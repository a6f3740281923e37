/* bench_select DIRECTORY: picks one component with mcaload. */
#include "timing.h"

#include <mcaload/mcaload.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const moment start = this_moment();
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = argv[1], .log = mcaload_log_to_stderr};
    const mcaload_framework_options bench = {
        .size = sizeof bench, .name = "bench", .interface_version = 1};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_module *module = NULL;
    mcaload_error error;
    const bool failed = mcaload_context_new(&options, &context, &error) ||
                        mcaload_framework_open(context, &bench, &framework, &error) ||
                        mcaload_select_one(framework, NULL, &module, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        report(start, mcaload_module_get(module));
    mcaload_module_release(module);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return failed;
}
