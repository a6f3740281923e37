#include "select/module.h"

#include <stdlib.h>

static mcaload_module_info describe(const instance *owner, int priority)
{
    const catalog_entry *listed = owner->component->listed;
    return (mcaload_module_info){.name = listed->name,
                                 .release = listed->described->release,
                                 .isolation_reason = owner->file.reason,
                                 .isolation = owner->file.isolation,
                                 .priority =
                                     priority < listed->priority ? priority : listed->priority,
                                 .interface_version = listed->described->interface_version,
                                 .required = listed->requested};
}

static void release_interface(const instance *owner, void *interface)
{
    if (!owner->entry->release)
        return;
    logger_step(&owner->component->log, "calling release");
    owner->entry->release(owner->state, interface);
}

static void destroy(mcaload_module *module)
{
    release_interface(module->owner, module->interface);
    mcaload_framework_close(module->framework);
    free(module);
}

/* Calls the component's `query`. Returns ISOLATE_OPENED if there is a module in `given`; otherwise
 * `answer` says why not. */
static isolate_result query(const instance *owner, const void *request, mcaload_answer *given,
                            offer *answer)
{
    mcaload_reason reason = {{0}};
    monitor monitoring;
    logger_step(&owner->component->log, "calling query");
    monitor_begin(&monitoring, owner->file.entry, &owner->policy);
    const mcaload_result result = owner->entry->query(owner->state, request, given, &reason);
    const isolate_result monitored = monitor_end(&monitoring, "query", &answer->reason);
    if (monitored != ISOLATE_OPENED) {
        answer->outcome = MCALOAD_OUTCOME_REFUSED;
    } else if (result != MCALOAD_ACCEPT) {
        answer->outcome = outcome_of_result(result, "query", &reason, &answer->reason);
    } else if (given->priority <= 0) {
        answer->outcome = MCALOAD_OUTCOME_DECLINED;
        error_write(&answer->reason, "query answered with priority %d", given->priority);
    } else {
        return ISOLATE_OPENED;
    }
    if (result == MCALOAD_ACCEPT)
        release_interface(owner, given->module);
    return monitored == ISOLATE_NO_MEMORY ? monitored : ISOLATE_REFUSED;
}

static bool make_offer(mcaload_framework *framework, const instance *owner, const void *request,
                       offer *answer)
{
    mcaload_module *module = malloc(sizeof *module);
    mcaload_answer given = {.size = sizeof given, .priority = owner->component->listed->priority};
    const isolate_result result =
        module ? query(owner, request, &given, answer) : ISOLATE_NO_MEMORY;
    if (result != ISOLATE_OPENED) {
        free(module);
        return result != ISOLATE_NO_MEMORY;
    }
    *module = (mcaload_module){.framework = framework_hold(framework),
                               .component = owner->component,
                               .owner = owner,
                               .interface = given.module,
                               .extension = given.extension,
                               .destroy = destroy,
                               .info = describe(owner, given.priority),
                               .had_request = request != NULL,
                               .references = 1};
    answer->module = module;
    return true;
}

bool module_ask(mcaload_framework *framework, member *component, const module_set *required,
                const void *request, offer *answer)
{
    answer->module = NULL;
    instance transient;
    const instance *owner = instance_get(&framework->instances, component, required, &transient);
    if (!owner)
        return false;
    if (!owner->is_open) {
        answer->outcome = owner->outcome;
        answer->reason = owner->reason;
        return true;
    }
    if (!make_offer(framework, owner, request, answer))
        return false;
    if (!answer->module)
        log_skipped(component, answer->outcome, answer->reason.message);
    return true;
}

mcaload_status mcaload_module_verify(const mcaload_module *module, mcaload_error *error)
{
    if (!module)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_module_verify needs a module");
    const instance *owner = module->owner;
    return library_verify_file(&owner->file, owner->component->log.label, error);
}
