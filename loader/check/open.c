#include "check/open.h"

#include "check/discover.h"
#include "check/host.h"
#include "check/lists.h"

#include <sys/stat.h>

mcaload_status check_status(const check_target *target, mcaload_error *error)
{
    const elf_problem *trouble = target->files.world.trouble;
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

static mcaload_status begin(arena *memory, const check_request *request, check_target *target,
                            mcaload_error *error)
{
    *target = (check_target){.memory = memory, .request = request};
    files_begin(memory, request->sysroot, &target->files);
    struct stat facts;
    if (request->sysroot && (stat(request->sysroot, &facts) != 0 || !S_ISDIR(facts.st_mode)))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s is not a directory; --sysroot takes the root of the other machine's files",
                    request->sysroot);
    return MCALOAD_OK;
}

static void model_load(check_target *target, check_plugin *plugin)
{
    process *whole = &target->files.whole;
    whole->numbered = plugin->number;
    process_plugin *modelled = plugin->modelled =
        process_add_plugin(whole, plugin->path, files_predict(&target->files, plugin->path));
    if (!modelled)
        return;
    modelled->name = plugin->name;
    modelled->framework = plugin->framework ? plugin->framework->name : NULL;
    if (plugin->framework && text_equal(modelled->framework, target->preset->global_framework))
        modelled->exposed = modelled->reach;
}

mcaload_status check_open(arena *memory, const check_request *request, check_target *target,
                          mcaload_error *error)
{
    check_entries entries = {0}, wanted = {0};
    mcaload_status status = begin(memory, request, target, error);
    if (status || (status = check_list_paths(target, &entries, error)))
        return finish(target, status, error);
    check_choose_machine(target, &entries, request->sysroot != NULL);
    if ((status = check_choose_preset(target, &entries, error)) ||
        (status = check_gather_plugins(target, &entries, error)) ||
        (status = check_apply_lists(target, error)))
        return finish(target, status, error);

    VEC_EACH(plugin, &target->plugins)
        if (!(*plugin)->excluded)
            VEC_PUSH(memory, &wanted, (check_entry){(*plugin)->path, false});
    status = check_start_host(target, &wanted, error);
    VEC_EACH(plugin, &target->plugins)
        if (!status && !(*plugin)->excluded)
            model_load(target, *plugin);
    return finish(target, status, error);
}

mcaload_status check_open_host(arena *memory, const check_request *request, check_target *target,
                               mcaload_error *error)
{
    check_entries entries = {0};
    mcaload_status status = begin(memory, request, target, error);
    if (status)
        return status;
    VEC_EACH(path, &request->paths)
        VEC_PUSH(memory, &entries, (check_entry){path_explicit(memory, *path), true});
    target->files.settles_unique = true;
    check_choose_machine(target, &entries, true);
    if (!(status = check_choose_preset(target, &entries, error)))
        status = check_start_host(target, &entries, error);
    return finish(target, status, error);
}
