/* usage: host NAME...
 *
 * Selects each component of ./plugins in turn and keeps it, and then asks each for its answer,
 * which is 0 if it reached its own code. HOSTLIB names a library to open first, RTLD_GLOBAL. */
#include "../isolation/fixtures/answering.h"

#include <mcaload/mcaload.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print_warning(void *data, mcaload_log_level level, const char *line)
{
    (void)data;
    if (level == MCALOAD_LOG_WARNING)
        printf("warning %s\n", line);
}

static mcaload_module *select_named(const char *name)
{
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = "plugins", .log = print_warning};
    const mcaload_framework_options wanted = {
        .size = sizeof wanted, .name = "coll", .interface_version = 1};
    mcaload_context *context;
    mcaload_framework *framework;
    mcaload_module *module = NULL;
    mcaload_error error;
    if (mcaload_context_new(&options, &context, &error) ||
        mcaload_context_set(context, "coll", name, &error) ||
        mcaload_framework_open(context, &wanted, &framework, &error) ||
        mcaload_select_one(framework, NULL, &module, &error))
        printf("error %s\n", error.message);
    return module;
}

int main(int argc, char **argv)
{
    static mcaload_module *modules[64];
    const char *library = getenv("HOSTLIB");
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc > 64 || (library && !dlopen(library, RTLD_NOW | RTLD_GLOBAL)))
        abort();
    for (int i = 1; i < argc; i++)
        modules[i] = select_named(argv[i]);
    for (int i = 1; i < argc; i++) {
        const answering_module *module = mcaload_module_get(modules[i]);
        if (module)
            printf("%s %s\n", module->answer() ? "wrong" : "right", argv[i]);
    }
    _exit(0);
}
