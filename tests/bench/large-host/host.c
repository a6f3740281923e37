/* Opens many libraries, then prints the processor time, in microseconds, of loading components.
 *
 *   host DIRECTORY LIBRARIES local|global COMPONENTS mcaload|dlopen */
#include "../select/timing.h"

#include <dlfcn.h>
#include <limits.h>
#include <mcaload/mcaload.h>
#include <stdlib.h>
#include <string.h>

static bool open_numbered(const char *directory, const char *stem, long count, int mode)
{
    for (long number = 1; number <= count; number++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s%ld.so", directory, stem, number);
        if (!dlopen(path, RTLD_NOW | mode)) {
            fprintf(stderr, "%s\n", dlerror());
            return false;
        }
    }
    return true;
}

static bool select_all(const char *directory, long count)
{
    const mcaload_context_options where = {.size = sizeof where, .component_path = directory};
    const mcaload_framework_options bench = {
        .size = sizeof bench, .name = "bench", .interface_version = 1};
    mcaload_context *context;
    mcaload_framework *framework;
    mcaload_selection *selection;
    mcaload_error error = {"a component was refused"};
    bool sound = !mcaload_context_new(&where, &context, &error) &&
                 !mcaload_framework_open(context, &bench, &framework, &error) &&
                 !mcaload_selection_new(framework, NULL, &selection, &error);
    for (mcaload_module *module; sound && count > 0; count--)
        sound = !mcaload_selection_next(selection, &module, &error) && module;
    if (!sound)
        fprintf(stderr, "%s\n", error.message);
    return sound;
}

int main(int argc, char **argv)
{
    if (argc != 6 || !open_numbered("libraries", "lib", strtol(argv[2], NULL, 10),
                                    strcmp(argv[3], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL))
        return 2;
    const long count = strtol(argv[4], NULL, 10);
    const double start = this_moment().processor;
    const bool loaded = strcmp(argv[5], "mcaload") == 0
                            ? select_all(argv[1], count)
                            : open_numbered(argv[1], "mca_bench_c", count, RTLD_LOCAL);
    printf("%.0f\n", this_moment().processor - start);
    return !loaded;
}
