#include "check/prepare.h"

#include "check/discover.h"
#include "check/parts.h"
#include "hosts/deduce.h"
#include "hosts/list_variable.h"
#include "hosts/lists.h"
#include "hosts/other_programs.h"
#include "hosts/start.h"

mcaload_status check_status(const check_target *target, mcaload_error *error)
{
    const elf_defect *trouble = target->files.world.trouble;
    if (target->memory->failed)
        return FAIL_MEMORY(error);
    return trouble ? FAIL(error, MCALOAD_ERR_SYSTEM, "a file %s; %s", trouble->cause, trouble->cure)
                   : MCALOAD_OK;
}

/* Any other complaint may be a mere effect of running out. */
static mcaload_status finish(const check_target *target, mcaload_status status,
                             mcaload_error *error)
{
    const mcaload_status ran_out = check_status(target, error);
    return ran_out ? ran_out : status;
}

mcaload_status check_choose_machine(arena *memory, const char *sysroot, check_request *request,
                                    mcaload_error *error)
{
    const mcaload_status status = machine_at(memory, sysroot, &request->machine, error);
    const string_vec given = request->paths;
    request->paths = (string_vec){0};
    VEC_EACH(path, &given)
        VEC_PUSH(memory, &request->paths, machine_operand(memory, &request->machine, *path));
    return memory->failed ? FAIL_MEMORY(error) : status;
}

static void begin(arena *memory, const check_request *request, const check_part *part,
                  check_target *target)
{
    const check_preset *preset = part->preset;
    *target = (check_target){.memory = memory, .request = request, .part = part, .preset = preset};
    files_begin(memory, &request->machine, &target->files);
    process *model = &target->files.model;
    model->mode = request->mode && !part->program ? request->mode : preset->mode;
    model->mode = model->mode ? model->mode : MCALOAD_MODE_GLOBAL;
    model->habits = preset->habits;
    model->habits.lazy |= request->lazy;
    model->habits.deepbind |= request->deepbind && !part->program;
}

static void model_load(check_target *target, check_plugin *plugin)
{
    process *model = &target->files.model;
    model->numbered = plugin->number;
    process_plugin *modelled = plugin->modelled =
        process_add_plugin(model, plugin->path, files_predict(&target->files, plugin->path));
    if (!modelled)
        return;
    modelled->name = plugin->name;
    modelled->framework = plugin->framework ? plugin->framework->name : NULL;
    if (plugin->framework && is_among(modelled->framework, &target->preset->global_frameworks))
        modelled->exposed = modelled->reach;
}

/* Starts the host, with `deduced` beside what the request gives, and models each plugin in it. */
static mcaload_status model(check_target *target, const string_vec *deduced, mcaload_error *error)
{
    check_entries wanted = {0};
    VEC_EACH(plugin, &target->plugins)
        if (!(*plugin)->excluded)
            VEC_PUSH(target->memory, &wanted, (check_entry){.path = (*plugin)->path});
    const mcaload_status status = check_start_host(target, &wanted, deduced, error);
    if (status)
        return status;
    check_read_flags(target);
    variable_apply(target);
    check_sift_plugins(target);
    VEC_EACH(plugin, &target->plugins)
        if (!(*plugin)->excluded)
            model_load(target, *plugin);
    return MCALOAD_OK;
}

static string_vec deduce(check_target *target)
{
    const check_preset *preset = target->preset;
    const process *model = &target->files.model;
    const bool told = target->request->hosts.count;
    if (!model->plugins.count || target->memory->failed)
        return (string_vec){0};
    if (preset->programs.count)
        return !told || (model->program && preset->habits.several_programs)
                   ? deduce_programs(target)
                   : (string_vec){0};
    return told || preset->library ? (string_vec){0} : deduce_host(target);
}

static mcaload_status model_with_host(check_target *target, mcaload_error *error)
{
    mcaload_status status = model(target, &(string_vec){0}, error);
    const string_vec deduced = status ? (string_vec){0} : deduce(target);
    if (!deduced.count)
        return status;
    const process before = target->files.model;
    files_forget_process(&target->files);
    target->files.model.host_assumed = true;
    target->unstartable = NULL;
    if (!model(target, &deduced, error))
        return MCALOAD_OK;
    /* Each can start by itself, but not beside the others or the preloads. */
    target->unstartable = text_format(target->memory, "%s looks like the host, but %s",
                                      deduced.items[0], error->message);
    target->clue = CLUE_NONE;
    files_forget_process(&target->files);
    target->files.model.host_assumed = false;
    target->files.model.habits = before.habits;
    return model(target, &(string_vec){0}, error);
}

static void add_providers(check_target *target)
{
    const string_vec paths = check_find_providers(target);
    VEC_EACH(path, &paths) {
        check_plugin *plugin = ARENA_NEW(target->memory, check_plugin);
        if (!plugin)
            return;
        *plugin = (check_plugin){.number = target->plugins.count + target->providers.count,
                                 .path = *path,
                                 .name = path_name(*path)};
        VEC_PUSH(target->memory, &target->providers, plugin);
        model_load(target, plugin);
    }
}

static mcaload_status open_plugins(check_target *target, mcaload_error *error)
{
    mcaload_status status;
    if ((status = check_gather_plugins(target, error)) ||
        (status = check_apply_lists(target, error)) || (status = model_with_host(target, error)) ||
        (status = check_review_lists(target, error)))
        return status;
    if (!target->plugins.count)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s has no plugins: its files are linker scripts, or libraries of the host",
                    target->part->directories.items[0]);
    add_providers(target);
    other_programs_find(target);
    return MCALOAD_OK;
}

mcaload_status check_open(arena *memory, const check_request *request, const check_part *part,
                          check_target *target, mcaload_error *error)
{
    mcaload_error own = {""};
    error = error ? error : &own;
    begin(memory, request, part, target);
    check_choose_arch(target, request->machine.root != NULL);
    const mcaload_status status =
        part->program ? check_start_alone(target, error) : open_plugins(target, error);

    return finish(target, status, error);
}

mcaload_status check_open_host(arena *memory, const check_request *request, check_target *target,
                               mcaload_error *error)
{
    check_part *part = ARENA_NEW(memory, check_part);
    *target = (check_target){.memory = memory};
    mcaload_status status =
        part ? parts_of_files(memory, request, part, error) : FAIL_MEMORY(error);
    if (status)
        return status;
    begin(memory, request, part, target);
    target->files.settles_unique = true;
    check_choose_arch(target, true);
    return finish(target, check_start_host(target, &part->entries, &(string_vec){0}, error), error);
}
