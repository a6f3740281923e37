#include "select/instance.h"

#include "base/fork_gate.h"
#include "catalog/validate.h"
#include "select/context.h"

#include <stdlib.h>

void log_skipped(const member *component, mcaload_outcome outcome, const char *reason)
{
    const bool quiet = outcome == MCALOAD_OUTCOME_DECLINED || component->listed->requested;
    log_line(component->log.sink, quiet ? MCALOAD_LOG_INFO : MCALOAD_LOG_WARNING,
             "%s: skipping it: %s", component->log.label, reason);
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

/* Returns a message if the loaded file's manifest is not the one that was read, or NULL. An upgrade
 * may have replaced the file, or an earlier file of that name may still be loaded. Calling it
 * through the wrong interface would be far worse than failing. */
static const char *find_replacement(arena *memory, const instance *self)
{
    const catalog_entry *listed = self->component->listed;
    const manifest *expected = listed->described;
    const manifest_result now =
        manifest_read_image(memory, self->file.image, self->component->framework, listed->name);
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

static isolate_result find_entry(instance *self)
{
    const member *component = self->component;
    arena memory = {0};
    const char *symbol =
        text_format(&memory, "mcaload_entry_%s_%s", component->framework, component->listed->name);
    const char *defect = find_replacement(&memory, self);
    self->outcome = MCALOAD_OUTCOME_FAILED;
    if (!defect && !(self->entry = isolate_find(&self->file, symbol))) {
        defect = text_format(&memory, "%s does not export %s; add MCALOAD_ENTRY to it",
                             component->listed->path, symbol);
        self->outcome = MCALOAD_OUTCOME_REFUSED;
    }
    if (!defect)
        defect = entry_defect(self->entry, component->framework, component->listed->name);
    if (defect)
        error_write(&self->reason, "%s", defect);
    const isolate_result result = memory.failed ? ISOLATE_NO_MEMORY
                                  : defect      ? ISOLATE_REFUSED
                                                : ISOLATE_OPENED;
    arena_free(&memory);
    return result;
}

static void prepare(instance *self, const member *component)
{
    const catalog_entry *listed = component->listed;
    const globals *global = &component->view->settings->global;
    const param *isolation = param_find(&listed->params, spec_component_isolation.name);
    /* Without MCALOAD_ISOLATE, a parameter of this name is the component's own. */
    const param *group =
        listed->described->isolation ? param_find(&listed->params, "isolation_group") : NULL;
    self->component = component;
    self->policy = (isolate_policy){.isolation = (isolation_request)isolation->number,
                                    .from_manifest = listed->described->isolation &&
                                                     !isolation->set && !global->isolation.set,
                                    .verify = (verify_policy)global->verify.number,
                                    .group = group && *group->text ? group->text : NULL,
                                    .parameter = isolation->name,
                                    .shared_libraries = component->shared_libraries,
                                    .log = &component->log};
    self->host = services_make(&listed->params, &component->log, component->view);
    self->host.opener.caller = listed->path;
    self->host.opener.shared_libraries = component->shared_libraries;
}

static isolate_result load(instance *self)
{
    const member *component = self->component;
    if (component->listed->linked) {
        self->entry = component->listed->linked->entry;
        self->file = (isolated_file){.isolation = MCALOAD_ISOLATION_BUILTIN,
                                     .reason = "it is linked into the host"};
        return ISOLATE_OPENED;
    }
    self->outcome = MCALOAD_OUTCOME_FAILED;
    const mcaload_status status = catalog_confirm(component->listed, &self->reason);
    if (status != MCALOAD_OK)
        return status == MCALOAD_ERR_MEMORY ? ISOLATE_NO_MEMORY : ISOLATE_REFUSED;
    self->outcome = MCALOAD_OUTCOME_REFUSED;
    isolate_result result =
        isolate_open(component->listed->path, &self->policy, &self->file, &self->reason);
    if (result == ISOLATE_OPENED && (result = find_entry(self)) != ISOLATE_OPENED)
        isolate_close(&self->file);
    return result;
}

static void close_component(instance *self)
{
    if (self->is_open && self->entry->close) {
        logger_step(&self->component->log, "calling close");
        self->entry->close(self->state);
    }
    self->is_open = false;
    isolate_close(&self->file);
}

/* Calls the component's `open`. Returns ISOLATE_OPENED even if that declines or fails. */
static isolate_result call_open(instance *self)
{
    self->host.opener.owner = self->file.entry;
    if (!self->entry->open) {
        self->state = &self->host.table;
        self->is_open = true;
        return ISOLATE_OPENED;
    }
    mcaload_reason reason = {{0}};
    monitor monitoring;
    logger_step(&self->component->log, "calling open");
    monitor_begin(&monitoring, self->file.entry, &self->policy);
    const mcaload_result result = self->entry->open(&self->host.table, &self->state, &reason);
    const isolate_result monitored = monitor_end(&monitoring, "open", &self->reason);
    self->is_open = result == MCALOAD_ACCEPT;
    self->outcome = monitored != ISOLATE_OPENED || self->is_open
                        ? MCALOAD_OUTCOME_REFUSED
                        : outcome_of_result(result, "open", &reason, &self->reason);
    if (monitored != ISOLATE_OPENED || !self->is_open)
        close_component(self);
    return monitored;
}

static void destroy(instance *self)
{
    close_component(self);
    lending_drop_set(&self->host.required);
    free(self);
}

/* Threads do not wait for each other's dlopen() or `open`, which may need a lock that the waiter
 * holds: the loader's, or the host's. Each makes its own attempt and the first success is kept. A
 * failure gives way to a success, since the rival attempt may have been its cause. */
static const instance *publish_or_discard(instance_list *list, member *component, instance *self)
{
    gated_lock(&list->lock);
    if (!component->opened || (self->is_open && !component->opened->is_open)) {
        self->older = list->newest;
        component->opened = list->newest = self;
    }
    const instance *kept = component->opened;
    gated_unlock(&list->lock);
    if (kept != self)
        destroy(self);
    else if (!kept->is_open)
        log_skipped(component, kept->outcome, kept->reason.message);
    return kept;
}

const instance *instance_find(instance_list *list, const member *component)
{
    gated_lock(&list->lock);
    const instance *kept = component->opened;
    gated_unlock(&list->lock);
    return kept;
}

const instance *instance_get(instance_list *list, member *component, const module_set *required,
                             instance *transient)
{
    const instance *kept = instance_find(list, component);
    instance *self = kept ? NULL : calloc(1, sizeof *self);
    if (!self)
        return kept;
    prepare(self, component);
    self->host.required = lending_hold_set(required);
    isolate_result result = load(self);
    if (result == ISOLATE_OPENED)
        result = call_open(self);
    if (result == ISOLATE_OPENED || result == ISOLATE_REFUSED)
        return publish_or_discard(list, component, self);
    lending_drop_set(&self->host.required);
    *transient = *self;
    free(self);
    if (result == ISOLATE_NO_MEMORY)
        return NULL;
    log_skipped(component, transient->outcome, transient->reason.message);
    return transient;
}

/* Closes the newest first, since glibc takes static TLS back only in that order. */
void instances_close(instance_list *list)
{
    while (list->newest) {
        instance *closing = list->newest;
        list->newest = closing->older;
        destroy(closing);
    }
}
