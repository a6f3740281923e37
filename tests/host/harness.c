#include "harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const mcaload_framework_options coll_options = {
    .size = sizeof coll_options, .name = "coll", .interface_version = 1};

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_text[1 << 20];
static size_t log_length;

void record_line(void *data, mcaload_log_level level, const char *line)
{
    static const char *const labels[] = {"error: ", "warning: ", "", "debug: "};
    (void)data;
    pthread_mutex_lock(&log_lock);
    if (log_length + strlen(line) + 16 < sizeof log_text)
        log_length += (size_t)sprintf(log_text + log_length, "%s%s\n", labels[level], line);
    pthread_mutex_unlock(&log_lock);
}

const char *logged(void)
{
    const char *lines = formatted("%.*s", (int)log_length, log_text);
    log_length = 0;
    return lines;
}

mcaload_context *context_with(const char *settings)
{
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = STOCK, .sysconfdir = "etc", .log = record_line};
    mcaload_context *context;
    log_length = 0;
    assert_ok(mcaload_context_new(&options, &context, &error));
    char name[128], value[1024];
    for (int used; sscanf(settings, " %127[^=]=%1023s%n", name, value, &used) == 2;
         settings += used)
        assert_ok(mcaload_context_set(context, name, value, &error));
    assert_int_equal(strspn(settings, " "), strlen(settings));
    return context;
}

mcaload_framework *framework_in(mcaload_context *context, const char *name)
{
    mcaload_framework_options options = coll_options;
    options.name = name;
    mcaload_framework *framework;
    assert_ok(mcaload_framework_open(context, &options, &framework, &error));
    return framework;
}

mcaload_framework *coll_in(mcaload_context *context)
{
    return framework_in(context, "coll");
}

mcaload_framework *coll_with(const char *settings)
{
    mcaload_context *context = context_with(settings);
    mcaload_framework *framework = coll_in(context);
    mcaload_context_free(context);
    return framework;
}

mcaload_module *first_module(mcaload_framework *framework)
{
    mcaload_module *module;
    assert_ok(mcaload_select_one(framework, NULL, &module, &error));
    return module;
}

const puppet_module *puppet_of(const mcaload_module *module)
{
    return mcaload_module_get(module);
}

const char *selection_order(mcaload_framework *framework)
{
    const char *order = "";
    mcaload_selection *selection;
    assert_ok(mcaload_selection_new(framework, NULL, &selection, &error));
    for (;;) {
        mcaload_module *module;
        assert_ok(mcaload_selection_next(selection, &module, &error));
        if (!module)
            break;
        order = formatted("%s%s:%d ", order, puppet_of(module)->name(),
                          mcaload_module_describe(module)->priority);
        mcaload_module_release(module);
    }
    mcaload_selection_free(selection);
    return order;
}

bool is_mapped(const char *file_name)
{
    char line[4096];
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps))
        found = found || strstr(line, file_name);
    (void)fclose(maps);
    return found;
}
