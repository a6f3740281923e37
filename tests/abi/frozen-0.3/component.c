/* A component that uses what release 0.3 added to component.h, and topo.h. */
#include <mcaload/topo.h>

#include <string.h>

MCALOAD_MANIFEST(pin, third, "0.3", 3, 50, "Requires topo");
MCALOAD_REQUIRES(pin, third, topo);
MCALOAD_PARAM_REAL(pin, third, share, "0.25", "A real");
MCALOAD_RANGE(pin, third, share, "0", "1");
MCALOAD_DEPRECATED(pin, third, share, pin_third_part);
MCALOAD_PARAM_STRING(pin, third, tag, "ab", "A string");
MCALOAD_PATTERN(pin, third, tag, "[a-z]+", "small letters");

static mcaload_result on_open(const mcaload_services *host, void **state, mcaload_reason *reason)
{
    static char module[80];
    const mcaload_topo_module *topo = mcaload_required(host, "topo");
    const char *greeting = host->extension(host, "greeting");
    if (!topo || !greeting)
        return mcaload_fail(reason, "the host lacks a service");
    (void)snprintf(module, sizeof module, "%s %.2f %d", greeting, host->real(host, "share"),
                   (int)topo->locate(topo, 7).parts[MCALOAD_TOPO_MACHINE]);
    *state = module;
    return MCALOAD_ACCEPT;
}

static const void *extend(void *module, const char *name)
{
    return module && strcmp(name, "reply") == 0 ? "thanks" : NULL;
}

static mcaload_result on_query(void *state, const void *request, mcaload_answer *answer,
                               mcaload_reason *reason)
{
    (void)request, (void)reason;
    answer->module = state;
    answer->extension = extend;
    return MCALOAD_ACCEPT;
}

MCALOAD_ENTRY(pin, third, on_open, on_query, NULL, NULL);
