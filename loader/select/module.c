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

static void give_back(const instance *owner, void *interface)
{
    if (!owner->entry->release)
        return;
    journal_announce(&owner->place->log, "calling release");
    owner->entry->release(owner->state, interface);
}

/* ISOLATE_OPENED if there is a module in `given`; else `answer` says why not. */
static isolate_result query(const instance *owner, const void *request, mcaload_answer *given,
                            offer *answer)
{
    mcaload_reason reason = {{0}};
    monitor watch;
    journal_announce(&owner->place->log, "calling query");
    monitor_begin(&watch, owner->file.record, &owner->policy);
    const mcaload_result result = owner->entry->query(owner->state, request, given, &reason);
    const isolate_result conduct = monitor_end(&watch, "query", &answer->reason);
    if (conduct != ISOLATE_OPENED) {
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
        give_back(owner, given->module);
    return conduct == ISOLATE_NO_MEMORY ? conduct : ISOLATE_REFUSED;
}

static bool make_offer(mcaload_framework *framework, const instance *owner, const void *request,
                       offer *answer)
{
    mcaload_module *module = malloc(sizeof *module);
    mcaload_answer given = {.size = sizeof given, .priority = owner->place->listed->priority};
    const isolate_result result =
        module ? query(owner, request, &given, answer) : ISOLATE_NO_MEMORY;
    if (result != ISOLATE_OPENED) {
        free(module);
        return result != ISOLATE_NO_MEMORY;
    }
    *module = (mcaload_module){framework_hold(framework), owner, given.module,
                               describe(owner, given.priority)};
    answer->module = module;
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
    if (!make_offer(framework, owner, request, answer))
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

mcaload_status mcaload_module_verify(const mcaload_module *module, mcaload_error *error)
{
    if (!module)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_module_verify needs a module");
    const instance *owner = module->owner;
    return library_verify_file(&owner->file, owner->place->log.label, error);
}

void mcaload_module_release(mcaload_module *module)
{
    if (!module)
        return;
    give_back(module->owner, module->interface);
    mcaload_framework_close(module->framework);
    free(module);
}
