/* A host of the usual kind. It opens each named plugin RTLD_GLOBAL to learn its priority, closes
 * all but the best, and calls that. */
#include "demo.h"

#include <mcaload/component.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    MOST_PLUGINS = 8
};

typedef struct plugin {
    const char *name;
    char path[256];
    void *handle;
    int priority;
} plugin;

static void *needed(void *result)
{
    if (!result) {
        (void)fprintf(stderr, "naive-host: %s\n", dlerror());
        exit(2);
    }
    return result;
}

static void *symbol_of(const plugin *from, const char *prefix)
{
    char name[256];
    (void)snprintf(name, sizeof name, "%s%s", prefix, from->name);
    return needed(dlsym(from->handle, name));
}

static void open_plugin(plugin *next, const char *name)
{
    next->name = name;
    (void)snprintf(next->path, sizeof next->path, "plugins/mca_coll_%s.so", name);
    next->handle = needed(dlopen(next->path, RTLD_LAZY | RTLD_GLOBAL));
    next->priority = *(const int *)symbol_of(next, "naive_priority_");
    printf("opened %s: priority %d\n", name, next->priority);
}

static void close_plugin(const plugin *loser)
{
    const int result = dlclose(loser->handle);
    const void *left = dlopen(loser->path, RTLD_LAZY | RTLD_NOLOAD);
    printf("dlclose(%s) returned %d, and it is %s\n", loser->name, result,
           left ? "still mapped" : "gone");
}

int main(int argc, char **argv)
{
    const int count = argc - 1;
    if (count < 1 || count > MOST_PLUGINS) {
        (void)fputs("usage: naive-host COMPONENT...\n", stderr);
        return 2;
    }
    /* The crash is expected: leave no core file, and wake no crash reporter. */
    prctl(PR_SET_DUMPABLE, 0);
    (void)setvbuf(stdout, NULL, _IONBF, 0);

    plugin plugins[MOST_PLUGINS];
    const plugin *best = plugins;
    for (int i = 0; i < count; i++) {
        open_plugin(&plugins[i], argv[i + 1]);
        if (plugins[i].priority > best->priority)
            best = &plugins[i];
    }
    for (int i = 0; i < count; i++)
        if (&plugins[i] != best)
            close_plugin(&plugins[i]);

    const mcaload_component *entry = symbol_of(best, "mcaload_entry_coll_");
    mcaload_answer answer = {.size = sizeof answer};
    mcaload_reason reason;
    if (entry->query(NULL, NULL, &answer, &reason) != MCALOAD_ACCEPT)
        return 1;
    const demo_module *module = answer.module;
    printf("%s: barrier set up by %s\n", best->name, module->barrier());
    return 0;
}
