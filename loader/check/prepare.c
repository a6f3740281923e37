#include "check/prepare.h"

#include "check/discover.h"
#include "check/parts.h"
#include "hosts/deduce.h"
#include "hosts/flags.h"
#include "hosts/list_variable.h"
#include "hosts/lists.h"
#include "hosts/other_programs.h"
#include "hosts/start.h"
#include "ldso/pins.h"

/* Returns `status`, unless resources ran out: any other error may be a mere effect of that. */
static mcaload_status finish(const check_target *target, mcaload_status status,
                             mcaload_error *error)
{
    const mcaload_status ran_out = ldso_status(target->world, error);
    return ran_out ? ran_out : status;
}

void prepare_begin(arena *memory, const target_request *request, const target_part *part,
                   check_target *target)
{
    const host_preset *preset = part->preset;
    *target = (check_target){.memory = memory, .request = request, .part = part, .preset = preset};
    files_begin(memory, &request->machine, &target->files);
    target->world = &target->files.world;
    target->world->pins = request->pins;
    target->world->shelf = part->prefix ? &part->prefix->shelf : NULL;
    target->world->arch = part->prefix ? part->prefix->arch : NULL;
    process *model = &target->files.model;
    model->prefix = part->prefix;
    model->externals = request->externals;
    model->mode = request->mode && !part->program ? request->mode : preset->mode;
    model->mode = model->mode ? model->mode : MCALOAD_MODE_GLOBAL;
    model->habits = preset->habits;
    model->habits.lazy |= request->lazy;
    model->habits.deepbind |= request->deepbind && !part->program;
}

static unsigned pinned_verbs(const check_target *target, const target_plugin *plugin)
{
    ldso_world *world = target->world;
    return world->pins ? ldso_pins_verbs(world, ldso_file_open(world, plugin->path), plugin->path)
                       : 0;
}

static void model_load(check_target *target, target_plugin *plugin)
{
    process *model = &target->files.model;
    model->numbered = plugin->number;
    process_plugin *modelled = plugin->modelled =
        process_add_plugin(model, plugin->path, files_predict(&target->files, plugin->path));
    if (!modelled)
        return;
    modelled->name = plugin->name;
    modelled->framework = plugin->framework ? plugin->framework->name : NULL;
    const unsigned verbs = model->mode == MCALOAD_MODE_NAMESPACE ? 0 : pinned_verbs(target, plugin);
    modelled->stays_local = verbs & PIN_LOCAL;
    if (verbs & PIN_MODES ? verbs & PIN_GLOBAL
                          : plugin->framework &&
                                is_among(modelled->framework, &target->preset->global_frameworks))
        modelled->exposed = modelled->reach;
}

/* Starts the host, with `deduced` beside what the request gives, and models each plugin in it. */
static mcaload_status model_process(check_target *target, const string_vec *deduced,
                                    mcaload_error *error)
{
    target_entries admitted = {0};
    VEC_EACH(plugin, &target->plugins) {
        (*plugin)->excluded &= !(*plugin)->skipped; /* lists come first, in each round */
        if (!(*plugin)->excluded)
            VEC_PUSH(target->memory, &admitted, (target_entry){.path = (*plugin)->path});
    }
    const mcaload_status status = start_host(target, &admitted, deduced, error);
    if (status)
        return status;
    flags_apply(target);
    list_variable_apply(target);
    discover_drop_non_plugins(target);
    VEC_EACH(slot, &target->plugins) {
        target_plugin *plugin = *slot;
        plugin->skipped = !plugin->excluded && (pinned_verbs(target, plugin) & PIN_SKIP);
        plugin->excluded |= plugin->skipped;
        if (!plugin->excluded)
            model_load(target, plugin);
    }
    return MCALOAD_OK;
}

/* Records what is known of the real host, where it was only assumed or was not found. Plugins that
 * are installed, or that a preset knows, have one all the same. */
static void describe_real_host(check_target *target)
{
    process *model = &target->files.model;
    if (target->preset->programs.count)
        model->host_names = target->preset->used_symbols;
    model->host_unknown = !model->host_roots.count && !target->request->hosts.count &&
                          (target->install.package || target->preset != &preset_none);
    /* Components are held to the worst case, which is how Open MPI opens them. */
    model->habits.mode_unknown |= model->host_unknown && !target->request->mode &&
                                  target->preset == &preset_none && !target->frameworks.count;
}

/* Models the plugins with the named hosts, and again with any that can then be deduced. */
static mcaload_status model_with_host(check_target *target, mcaload_error *error)
{
    const target_hosts *found = &target->part->found;
    target->evidence = found->evidence;
    target->names_supplied = found->names_supplied;
    mcaload_status status =
        found->paths.count ? MCALOAD_OK : model_process(target, &(string_vec){0}, error);
    const string_vec deduced = status || found->paths.count ? found->paths : deduce_hosts(target);
    if (!deduced.count)
        return status;
    const process_habits habits = target->files.model.habits;
    files_forget_process(&target->files);
    target->files.model.host_assumed = true;
    target->host_refused = NULL;
    mcaload_error refusal = {""};
    if (!model_process(target, &deduced, &refusal))
        return MCALOAD_OK;
    /* Each host can start by itself, but not beside the others or the preloads. */
    target->host_refused = text_format(target->memory, "%s looks like the host, but %s",
                                       deduced.items[0], refusal.message);
    target->evidence = HOST_NO_EVIDENCE;
    files_forget_process(&target->files);
    target->files.model.host_assumed = false;
    target->files.model.habits = habits;
    return model_process(target, &(string_vec){0}, error);
}

static mcaload_status list_plugins(check_target *target, mcaload_error *error)
{
    target->install = installation_of(target->world, target->part->directories.items[0]);
    const mcaload_status status = discover_plugins(target, error);
    return status ? status : lists_apply(target, error);
}

static mcaload_status open_plugins(check_target *target, mcaload_error *error)
{
    mcaload_status status;
    if ((status = list_plugins(target, error)) || (status = model_with_host(target, error)) ||
        (status = lists_check_names(target, error)))
        return status;
    if (!target->plugins.count)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s has no plugins: its files are linker scripts, or libraries of the host",
                    target->part->directories.items[0]);
    describe_real_host(target);
    discover_providers(target);
    VEC_EACH(provider, &target->providers)
        model_load(target, *provider);
    other_programs_find(target);
    return MCALOAD_OK;
}

mcaload_status prepare_target(arena *memory, const target_request *request, const target_part *part,
                              check_target *target, mcaload_error *error)
{
    prepare_begin(memory, request, part, target);
    start_choose_arch(target, request->machine.root != NULL);
    const mcaload_status status =
        part->program ? start_program_alone(target, error) : open_plugins(target, error);
    return finish(target, status, error);
}

target_hosts prepare_find_hosts(arena *memory, const target_request *request,
                                const target_part *part)
{
    arena scratch = {.is_brief = true};
    check_target target;
    prepare_begin(&scratch, request, part, &target);
    start_choose_arch(&target, request->machine.root != NULL);
    const string_vec paths =
        list_plugins(&target, NULL) || model_process(&target, &(string_vec){0}, NULL)
            ? (string_vec){0}
            : deduce_hosts(&target);
    target_hosts found = {.evidence = target.evidence, .names_supplied = target.names_supplied};
    VEC_EACH(path, &paths)
        VEC_PUSH(memory, &found.paths, text_copy(memory, *path));
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return found;
}

mcaload_status prepare_host(arena *memory, const target_request *request, check_target *target,
                            mcaload_error *error)
{
    target_part *part = ARENA_NEW(memory, target_part);
    *target = (check_target){.memory = memory};
    mcaload_status status =
        part ? parts_of_files(memory, request, part, error) : FAIL_MEMORY(error);
    if (status)
        return status;
    prepare_begin(memory, request, part, target);
    target->files.settles_unique = true;
    start_choose_arch(target, true);
    return finish(target, start_host(target, &part->entries, &(string_vec){0}, error), error);
}
