/* Lists a framework's parameters for the host. */
#include "base/fork_gate.h"
#include "select/framework.h"

static void add_param(mcaload_framework *framework, const param *value, const char *component)
{
    mcaload_param declared = *value->spec;
    declared.default_value = value->default_value;
    VEC_PUSH(&framework->params_memory, &framework->params,
             (mcaload_param_info){.name = value->name,
                                  .component = component,
                                  .value = value->text,
                                  .source = value->set ? value->set->source : NULL,
                                  .number = value->number,
                                  .declared = declared,
                                  .real = param_real(value),
                                  .minimum = value->minimum,
                                  .maximum = value->maximum});
}

static bool list_params(mcaload_framework *framework)
{
    const catalog *components = &framework->components;
    add_param(framework, &components->list_param, NULL);
    VEC_EACH(each, &components->params)
        add_param(framework, each, NULL);
    VEC_EACH(entry, &components->entries)
        VEC_EACH(each, &entry->params)
            add_param(framework, each, entry->name);
    if (!framework->params_memory.failed)
        return true;
    arena_free(&framework->params_memory);
    framework->params = (param_infos){0};
    return false;
}

mcaload_status mcaload_framework_param(mcaload_framework *framework, size_t index,
                                       const mcaload_param_info **info, mcaload_error *error)
{
    if (info)
        *info = NULL;
    if (!framework || !info)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_framework_param needs a framework and a place for the result");
    gated_lock(&framework->instances.lock);
    const bool listed = framework->params.count || list_params(framework);
    if (index < framework->params.count)
        *info = &framework->params.items[index];
    gated_unlock(&framework->instances.lock);
    return listed ? MCALOAD_OK : FAIL_MEMORY(error);
}
