#include "runtime/instance.h"

#include <stdlib.h>

void log_step(const slot *place, const char *what)
{
    log_line(place->request.log, MCALOAD_LOG_INFO, "%s/%s: %s", place->request.framework,
             place->request.name, what);
}

void log_skipped(const slot *place, mcaload_outcome outcome, const char *reason)
{
    const bool quiet = outcome == MCALOAD_OUTCOME_DECLINED || place->listed->requested;
    log_line(place->request.log, quiet ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING,
             "%s/%s: skipping it: %s", place->request.framework, place->request.name, reason);
}

mcaload_outcome outcome_of_result(mcaload_result result, const char *step,
                                  const mcaload_reason *reason, mcaload_error *out)
{
    const bool declined = result == MCALOAD_DECLINE;
    if (declined || result == MCALOAD_FAIL)
        error_write(out, "%s %s: %.*s", step, declined ? "declined" : "failed",
                    (int)sizeof reason->text, *reason->text ? reason->text : "it gave no reason");
    else
        error_write(out, "%s returned %d, which is not an mcaload_result", step, (int)result);
    return declined ? MCALOAD_OUTCOME_DECLINED : MCALOAD_OUTCOME_FAILED;
}

/* An upgrade may have replaced the file since its manifest was read, or an earlier file of that
 * name may still be loaded. Calling it through the wrong interface would be far worse than failing.
 */
static mcaload_status check_loaded(instance *made)
{
    const load_request *request = &made->place->request;
    const manifest *expected = made->place->listed->described;
    const char *problem = entry_problem(made->loaded.entry, request->framework, request->name);
    if (problem)
        return FAIL(&made->reason, MCALOAD_ERR_COMPONENT, "%s", problem);
    arena memory = {0};
    const manifest_result now =
        manifest_read_loaded(&memory, made->loaded.entry, request->framework, request->name);
    mcaload_status status = MCALOAD_OK;
    if (memory.failed)
        status = MCALOAD_ERR_MEMORY;
    else if (now.state == MANIFEST_FOUND &&
             (now.found.interface_version != expected->interface_version ||
              !text_equal(now.found.release, expected->release)))
        status = FAIL(&made->reason, MCALOAD_ERR_COMPONENT,
                      "%s was replaced while this process ran: release %s (interface %d) was read, "
                      "but %s (interface %d) is loaded; restart the process",
                      request->path, expected->release, expected->interface_version,
                      now.found.release, now.found.interface_version);
    arena_free(&memory);
    return status;
}

static mcaload_status load(instance *made)
{
    const builtin *linked = made->place->listed->linked;
    if (linked) {
        made->loaded = (loaded_component){.entry = linked->entry,
                                          .isolation = MCALOAD_ISOLATION_BUILTIN,
                                          .isolation_reason = "it is linked into the host"};
        return MCALOAD_OK;
    }
    mcaload_status status = load_component(&made->place->request, &made->loaded, &made->reason);
    made->outcome =
        status == MCALOAD_ERR_COMPONENT ? MCALOAD_OUTCOME_REFUSED : MCALOAD_OUTCOME_FAILED;
    if (status != MCALOAD_OK)
        return status;
    status = check_loaded(made);
    if (status != MCALOAD_OK)
        unload_component(&made->loaded);
    return status;
}

static void unload(instance *made)
{
    if (!made->place->listed->linked)
        unload_component(&made->loaded);
}

static instance *create(slot *place)
{
    instance *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->place = place;
    const mcaload_status status = load(made);
    if (status == MCALOAD_ERR_MEMORY) {
        free(made);
        return NULL;
    }
    if (status != MCALOAD_OK)
        return made;
    mcaload_reason reason = {{0}};
    mcaload_result result = MCALOAD_ACCEPT;
    if (made->loaded.entry->open) {
        log_step(place, "calling open");
        result = made->loaded.entry->open(&place->host.table, &made->state, &reason);
    } else {
        made->state = &place->host.table;
    }
    made->is_open = result == MCALOAD_ACCEPT;
    if (!made->is_open) {
        made->outcome = outcome_of_result(result, "open", &reason, &made->reason);
        unload(made);
    }
    return made;
}

static void destroy(instance *made)
{
    if (made->is_open && made->loaded.entry->close) {
        log_step(made->place, "calling close");
        made->loaded.entry->close(made->state);
    }
    if (made->is_open)
        unload(made);
    free(made);
}

/* Threads do not wait for each other's dlopen() or `open`, which may need a lock that the waiter
 * holds: the loader's, or the host's. Each makes its own attempt and the first success is kept. A
 * failure gives way to a success, since the rival attempt may have been its cause. */
const instance *instance_get(mcaload_framework *framework, slot *place)
{
    pthread_mutex_lock(&framework->lock);
    const instance *kept = place->opened;
    pthread_mutex_unlock(&framework->lock);
    if (kept)
        return kept;
    instance *made = create(place);
    if (!made)
        return NULL;
    pthread_mutex_lock(&framework->lock);
    if (!place->opened || (made->is_open && !place->opened->is_open)) {
        made->older = framework->newest;
        place->opened = framework->newest = made;
    }
    kept = place->opened;
    pthread_mutex_unlock(&framework->lock);
    if (kept != made)
        destroy(made);
    else if (!kept->is_open)
        log_skipped(place, kept->outcome, kept->reason.message);
    return kept;
}

/* Newest first, since glibc takes static TLS back only in that order. */
void instances_close(mcaload_framework *framework)
{
    while (framework->newest) {
        instance *closing = framework->newest;
        framework->newest = closing->older;
        destroy(closing);
    }
}
