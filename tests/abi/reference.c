/* A component that has each type of parameter and each callback, in C that is also C++. */
#include <mcaload/component.h>

#include <inttypes.h>

MCALOAD_MANIFEST(pin, reference, "2.5", 3, 40, "The reference component");
MCALOAD_PARAM_INT(pin, reference, offset, "-7", "An integer");
MCALOAD_PARAM_SIZE(pin, reference, chunk, "64k", "A size");
MCALOAD_PARAM_BOOL(pin, reference, willing, "true", "A boolean");
MCALOAD_PARAM_STRING(pin, reference, label, "plain", "A string");
MCALOAD_PARAM_ENUM(pin, reference, shape, "tree", "auto,ring,tree", "An enumeration");
MCALOAD_PER_RANK(pin, reference, label);

static const mcaload_services *services;
static char module[200];

static mcaload_result on_open(const mcaload_services *host, void **state, mcaload_reason *reason)
{
    if (host->size < sizeof *host)
        return mcaload_fail(reason, "the services have only %zu bytes", host->size);
    if (!host->number(host, "willing"))
        return mcaload_decline(reason, "not %s", "willing");
    services = host;
    *state = module;
    host->log(host, MCALOAD_LOG_WARNING, "opened");
    return MCALOAD_ACCEPT;
}

static mcaload_result on_query(void *state, const void *request, mcaload_answer *answer,
                               mcaload_reason *reason)
{
    if (state != module || !request || answer->size < sizeof *answer)
        return mcaload_fail(reason, "bad arguments");
    (void)snprintf(module, sizeof module, "%" PRId64 " %" PRId64 " %" PRId64 " %s",
                   services->number(services, "offset"), services->number(services, "chunk"),
                   services->number(services, "shape"), services->text(services, "label"));
    answer->priority--;
    answer->module = module;
    return MCALOAD_ACCEPT;
}

static void on_release(void *state, void *released)
{
    services->log(services, MCALOAD_LOG_WARNING, state == released ? "released" : "wrong module");
}

static void on_close(void *state)
{
    services->log(services, MCALOAD_LOG_WARNING, state == module ? "closed" : "wrong state");
}

MCALOAD_ENTRY(pin, reference, on_open, on_query, on_release, on_close);
