/* A component that uses what release 0.2 added to component.h. */
#include <mcaload/mcaload.h>

MCALOAD_MANIFEST(pin, later, "0.2", 3, 50, "Opens a library");
MCALOAD_PARAM_INT(pin, later, depth, "4", "An integer");
MCALOAD_ISOLATE(pin, later, local, "friends");

static mcaload_result on_open(const mcaload_services *host, void **state, mcaload_reason *reason)
{
    static char module[80];
    mcaload_library *library = host->library_open(host, "./libseven.so", reason);
    if (!library)
        return MCALOAD_FAIL;
    const int *seven = host->library_symbol(library, "seven");
    (void)snprintf(module, sizeof module, "%d %d", *seven,
                   (int)host->library_describe(library)->isolation);
    host->library_close(library);
    *state = module;
    return MCALOAD_ACCEPT;
}

static mcaload_result on_query(void *state, const void *request, mcaload_answer *answer,
                               mcaload_reason *reason)
{
    (void)request, (void)reason;
    answer->module = state;
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(pin, later, on_open, on_query, NULL, NULL);
