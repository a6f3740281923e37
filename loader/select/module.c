#include "select/module.h"

#include <stdlib.h>

struct mcaload_module {
    mcaload_framework *framework;
    const instance *owner;
    void *interface;
    mcaload_module_info info;
};

static mcaload_module_info describe(const instance *owner, int priority)
{
    const catalog_entry *listed = owner->place->listed;
    return (mcaload_module_info){.name = listed->name,
                                 .release = listed->described->release,
                                 .isolation_reason = owner->file.reason,
                                 .isolation = owner->file.isolation,
                                 .priority =
                                     priority < listed->priority ? priority : listed->priority,
                                 .interface_version = listed->described->interface_version,
                                 .required = listed->requested};
}

static bool query(mcaload_framework *framework, const instance *owner, const void *request,
                  offer *answer)
{
    mcaload_module *module = malloc(sizeof *module);
    if (!module)
        return false;
    mcaload_answer given = {.size = sizeof given, .priority = owner->place->listed->priority};
    mcaload_reason reason = {{0}};
    journal_announce(&owner->place->log, "calling query");
    const mcaload_result result = owner->entry->query(owner->state, request, &given, &reason);
    if (result != MCALOAD_ACCEPT) {
        free(module);
        answer->outcome = outcome_of_result(result, "query", &reason, &answer->reason);
        return true;
    }
    *module = (mcaload_module){framework_hold(framework), owner, given.module,
                               describe(owner, given.priority)};
    if (given.priority > 0) {
        answer->module = module;
        return true;
    }
    answer->outcome = MCALOAD_OUTCOME_DECLINED;
    error_write(&answer->reason, "query answered with priority %d", given.priority);
    mcaload_module_release(module);
    return true;
}

bool module_ask(mcaload_framework *framework, member *place, const void *request, offer *answer)
{
    answer->module = NULL;
    instance passing;
    const instance *owner = instance_get(&framework->instances, place, &passing);
    if (!owner)
        return false;
    if (!owner->is_open) {
        answer->outcome = owner->outcome;
        answer->reason = owner->reason;
        return true;
    }
    if (!query(framework, owner, request, answer))
        return false;
    if (!answer->module)
        log_skipped(place, answer->outcome, answer->reason.message);
    return true;
}

void module_lower_priority(mcaload_module *module, int priority)
{
    module->info.priority = priority;
}

void *mcaload_module_get(const mcaload_module *module)
{
    return module ? module->interface : NULL;
}

const mcaload_module_info *mcaload_module_describe(const mcaload_module *module)
{
    return module ? &module->info : NULL;
}

void mcaload_module_release(mcaload_module *module)
{
    if (!module)
        return;
    const instance *owner = module->owner;
    if (owner->entry->release) {
        journal_announce(&owner->place->log, "calling release");
        owner->entry->release(owner->state, module->interface);
    }
    mcaload_framework_close(module->framework);
    free(module);
}
