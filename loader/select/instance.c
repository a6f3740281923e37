#include "select/instance.h"

#include "base/fork_gate.h"
#include "catalog/validate.h"
#include "select/context.h"

#include <stdlib.h>

void log_skipped(const member *place, mcaload_outcome outcome, const char *reason)
{
    const bool quiet = outcome == MCALOAD_OUTCOME_DECLINED || place->listed->requested;
    log_line(place->log.sink, quiet ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING, "%s: skipping it: %s",
             place->log.label, reason);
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
static const char *find_replacement(arena *memory, const instance *made)
{
    const catalog_entry *listed = made->place->listed;
    const manifest *expected = listed->described;
    const manifest_result now =
        manifest_read_image(memory, made->file.image, made->place->framework, listed->name);
    if (now.state == MANIFEST_FOUND && manifest_equal(&now.found, expected))
        return NULL;
    return text_format(
        memory,
        "%s was replaced while this process ran: release %s (interface %d) was read, "
        "but %s is loaded; restart the process",
        listed->path, expected->release, expected->interface_version,
        now.state != MANIFEST_FOUND
            ? "a file without that manifest"
            : text_format(memory, "%s%s (interface %d)",
                          text_equal(now.found.release, expected->release) ? "another build of "
                                                                           : "",
                          now.found.release, now.found.interface_version));
}

static isolate_result find_entry(instance *made)
{
    const member *place = made->place;
    arena memory = {0};
    const char *symbol =
        text_format(&memory, "mcaload_entry_%s_%s", place->framework, place->listed->name);
    const char *problem = find_replacement(&memory, made);
    made->outcome = MCALOAD_OUTCOME_FAILED;
    if (!problem && !(made->entry = isolate_find(&made->file, symbol))) {
        problem = text_format(&memory, "%s does not export %s; add MCALOAD_ENTRY to it",
                              place->listed->path, symbol);
        made->outcome = MCALOAD_OUTCOME_REFUSED;
    }
    if (!problem)
        problem = entry_problem(made->entry, place->framework, place->listed->name);
    if (problem)
        error_write(&made->reason, "%s", problem);
    const isolate_result result = memory.failed ? ISOLATE_NO_MEMORY
                                  : problem     ? ISOLATE_REFUSED
                                                : ISOLATE_OPENED;
    arena_free(&memory);
    return result;
}

static void prepare(instance *made, const member *place)
{
    const catalog_entry *listed = place->listed;
    const globals *global = &place->view->settings->global;
    const param *isolation = param_find(&listed->params, spec_component_isolation.name);
    /* Without MCALOAD_ISOLATE, a parameter of this name is the component's own. */
    const param *group =
        listed->described->isolation ? param_find(&listed->params, "isolation_group") : NULL;
    made->place = place;
    made->policy = (isolate_policy){.isolation = (isolation_wish)isolation->number,
                                    .from_manifest = listed->described->isolation &&
                                                     !isolation->set && !global->isolation.set,
                                    .verify = (verify_policy)global->verify.number,
                                    .group = group && *group->text ? group->text : NULL,
                                    .parameter = isolation->name,
                                    .shared_libraries = place->shared_libraries,
                                    .log = &place->log};
    made->host = services_make(&listed->params, &place->log, place->view);
    made->host.opener.caller = listed->path;
    made->host.opener.shared_libraries = place->shared_libraries;
}

static isolate_result load(instance *made)
{
    const member *place = made->place;
    if (place->listed->linked) {
        made->entry = place->listed->linked->entry;
        made->file = (isolated_file){.isolation = MCALOAD_ISOLATION_BUILTIN,
                                     .reason = "it is linked into the host"};
        return ISOLATE_OPENED;
    }
    made->outcome = MCALOAD_OUTCOME_FAILED;
    const mcaload_status status = catalog_confirm(place->listed, &made->reason);
    if (status != MCALOAD_OK)
        return status == MCALOAD_ERR_MEMORY ? ISOLATE_NO_MEMORY : ISOLATE_REFUSED;
    made->outcome = MCALOAD_OUTCOME_REFUSED;
    isolate_result result =
        isolate_open(place->listed->path, &made->policy, &made->file, &made->reason);
    if (result == ISOLATE_OPENED && (result = find_entry(made)) != ISOLATE_OPENED)
        isolate_close(&made->file);
    return result;
}

static void shut(instance *made)
{
    if (made->is_open && made->entry->close) {
        journal_announce(&made->place->log, "calling close");
        made->entry->close(made->state);
    }
    made->is_open = false;
    isolate_close(&made->file);
}

/* ISOLATE_OPENED even if it declines or fails. */
static isolate_result call_open(instance *made)
{
    made->host.opener.owner = made->file.record;
    if (!made->entry->open) {
        made->state = &made->host.table;
        made->is_open = true;
        return ISOLATE_OPENED;
    }
    mcaload_reason reason = {{0}};
    monitor watch;
    journal_announce(&made->place->log, "calling open");
    monitor_begin(&watch, made->file.record, &made->policy);
    const mcaload_result result = made->entry->open(&made->host.table, &made->state, &reason);
    const isolate_result conduct = monitor_end(&watch, "open", &made->reason);
    made->is_open = result == MCALOAD_ACCEPT;
    made->outcome = conduct != ISOLATE_OPENED || made->is_open
                        ? MCALOAD_OUTCOME_REFUSED
                        : outcome_of_result(result, "open", &reason, &made->reason);
    if (conduct != ISOLATE_OPENED || !made->is_open)
        shut(made);
    return conduct;
}

static void destroy(instance *made)
{
    shut(made);
    free(made);
}

/* Threads do not wait for each other's dlopen() or `open`, which may need a lock that the waiter
 * holds: the loader's, or the host's. Each makes its own attempt and the first success is kept. A
 * failure gives way to a success, since the rival attempt may have been its cause. */
static const instance *keep(instance_list *list, member *place, instance *made)
{
    gated_lock(&list->lock);
    if (!place->opened || (made->is_open && !place->opened->is_open)) {
        made->older = list->newest;
        place->opened = list->newest = made;
    }
    const instance *kept = place->opened;
    gated_unlock(&list->lock);
    if (kept != made)
        destroy(made);
    else if (!kept->is_open)
        log_skipped(place, kept->outcome, kept->reason.message);
    return kept;
}

const instance *instance_get(instance_list *list, member *place, instance *passing)
{
    gated_lock(&list->lock);
    const instance *kept = place->opened;
    gated_unlock(&list->lock);
    instance *made = kept ? NULL : calloc(1, sizeof *made);
    if (!made)
        return kept;
    prepare(made, place);
    isolate_result result = load(made);
    if (result == ISOLATE_OPENED)
        result = call_open(made);
    if (result == ISOLATE_OPENED || result == ISOLATE_REFUSED)
        return keep(list, place, made);
    *passing = *made;
    free(made);
    if (result == ISOLATE_NO_MEMORY)
        return NULL;
    log_skipped(place, passing->outcome, passing->reason.message);
    return passing;
}

/* Newest first, since glibc takes static TLS back only in that order. */
void instances_close(instance_list *list)
{
    while (list->newest) {
        instance *closing = list->newest;
        list->newest = closing->older;
        destroy(closing);
    }
}
