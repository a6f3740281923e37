/* Picks a component of the framework "pin", and prints its description, module and log. */
#include <mcaload/mcaload.h>

static void print_line(void *data, mcaload_log_level level, const char *line)
{
    (void)data;
    printf("%d %s\n", (int)level, line);
}

int main(void)
{
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = ".", .log = print_line};
    const mcaload_framework_options pin = {
        .size = sizeof pin, .name = "pin", .interface_version = 3};
    const mcaload_selection_options selection = {.size = sizeof selection, .request = "any"};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_module *module = NULL;
    mcaload_error error;
    if (mcaload_context_new(&options, &context, &error) ||
        mcaload_framework_open(context, &pin, &framework, &error) ||
        mcaload_select_one(framework, &selection, &module, &error)) {
        puts(error.message);
    } else {
        const mcaload_module_info *info = mcaload_module_describe(module);
        printf("%s %s at %d: %s\n", info->name, info->release, info->priority,
               (const char *)mcaload_module_get(module));
    }
    const bool failed = !module;
    mcaload_module_release(module);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return failed;
}
