#include "runtime/load.h"

#include <dlfcn.h>
#include <stdlib.h>

struct load_state {
    void *handle;
};

mcaload_status load_component(const load_request *request, loaded_component *loaded,
                              mcaload_error *error)
{
    *loaded = (loaded_component){0};
    struct load_state *state = calloc(1, sizeof *state);
    if (!state)
        return FAIL_MEMORY(error);
    log_line(request->log, MCALOAD_LOG_INFO, "%s: loading %s", request->name, request->path);
    state->handle = dlopen(request->path, RTLD_NOW | RTLD_LOCAL);
    if (!state->handle) {
        free(state);
        return FAIL(error, MCALOAD_ERR_COMPONENT, "%s", dlerror());
    }
    char symbol[512];
    (void)snprintf(symbol, sizeof symbol, "mcaload_entry_%s_%s", request->framework, request->name);
    const mcaload_component *entry = dlsym(state->handle, symbol);
    if (!entry) {
        dlclose(state->handle);
        free(state);
        return FAIL(error, MCALOAD_ERR_COMPONENT, "%s does not export %s; add MCALOAD_ENTRY to it",
                    request->path, symbol);
    }
    *loaded = (loaded_component){entry, MCALOAD_ISOLATION_LOCAL, "it was not checked", state};
    return MCALOAD_OK;
}

void unload_component(loaded_component *loaded)
{
    if (!loaded->state)
        return;
    dlclose(loaded->state->handle);
    free(loaded->state);
    *loaded = (loaded_component){0};
}
