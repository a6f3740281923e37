#include "check/job.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *const mode_names[] = {[MCALOAD_MODE_DEFAULT] = "",
                                         [MCALOAD_MODE_GLOBAL] = "global",
                                         [MCALOAD_MODE_LOCAL] = "local",
                                         [MCALOAD_MODE_NAMESPACE] = "namespace"};

const char *check_mode_name(mcaload_mode mode)
{
    return mode_names[mode];
}

mcaload_mode check_mode_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(mode_names); i++)
        if (text_equal(mode_names[i], name))
            return (mcaload_mode)i;
    return MCALOAD_MODE_DEFAULT;
}

mcaload_status check_job_status(const check_job *job, mcaload_error *error)
{
    const elf_problem *trouble = job->world.trouble;
    if (job->memory->failed)
        return FAIL_MEMORY(error);
    return trouble ? FAIL(error, MCALOAD_ERR_SYSTEM, "a file %s; %s", trouble->cause, trouble->cure)
                   : MCALOAD_OK;
}

/* Any other complaint may be a mere effect of running out. */
static mcaload_status finish(const check_job *job, mcaload_status status, mcaload_error *error)
{
    const mcaload_status ran_out = check_job_status(job, error);
    return ran_out ? ran_out : status;
}

static mcaload_status begin(arena *memory, const check_request *request, check_job *job,
                            mcaload_error *error)
{
    *job = (check_job){.memory = memory, .request = request};
    job->world = (link_world){.memory = memory,
                              .sysroot = request->sysroot,
                              .library_path = secure_getenv("LD_LIBRARY_PATH")};
    job->host.world = job->isolated.world = &job->world;
    struct stat facts;
    if (request->sysroot && (stat(request->sysroot, &facts) != 0 || !S_ISDIR(facts.st_mode)))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s is not a directory; --sysroot takes the root of the other machine's files",
                    request->sysroot);
    return MCALOAD_OK;
}

static void model_load(check_job *job, check_plugin *plugin)
{
    plugin->load =
        link_open(job->mode == MCALOAD_MODE_NAMESPACE ? &job->isolated : &job->host, plugin->path);
    if (!plugin->load || plugin->load->broken)
        return;
    /* Copies with no spare room, so that adding to one leaves the others alone. */
    plugin->reach = plugin->load->scope;
    plugin->reach.capacity = plugin->reach.count;
    if (plugin->framework && text_equal(plugin->framework->name, job->preset->global_framework))
        plugin->exposed = plugin->reach;
}

mcaload_status check_job_open(arena *memory, const check_request *request, check_job *job,
                              mcaload_error *error)
{
    check_entries entries = {0}, wanted = {0};
    mcaload_status status = begin(memory, request, job, error);
    if (status || (status = check_list_paths(job, &entries, error)))
        return finish(job, status, error);
    check_choose_machine(job, &entries, request->sysroot != NULL);
    if ((status = check_choose_preset(job, &entries, error)) ||
        (status = check_gather_plugins(job, &entries, error)) ||
        (status = check_apply_lists(job, error)))
        return finish(job, status, error);

    VEC_EACH(plugin, &job->plugins)
        if (!(*plugin)->excluded)
            VEC_PUSH(memory, &wanted, (check_entry){(*plugin)->path, false});
    status = check_start_host(job, &wanted, false, error);
    VEC_EACH(plugin, &job->plugins)
        if (!status && !(*plugin)->excluded)
            model_load(job, *plugin);
    return finish(job, status, error);
}

mcaload_status check_job_open_host(arena *memory, const check_request *request, check_job *job,
                                   mcaload_error *error)
{
    check_entries entries = {0};
    mcaload_status status = begin(memory, request, job, error);
    if (status)
        return status;
    VEC_EACH(path, &request->paths)
        VEC_PUSH(memory, &entries, (check_entry){path_explicit(memory, *path), true});
    check_choose_machine(job, &entries, true);
    if (!(status = check_choose_preset(job, &entries, error)))
        status = check_start_host(job, &entries, true, error);
    return finish(job, status, error);
}

/* A constructor may have opened a library that nothing links. */
static link_object *object_at(check_job *job, check_plugin *plugin, const char *path)
{
    link_object *linked = link_scope_member(&plugin->reach, link_file_open(&job->world, path));
    if (linked)
        return linked;
    const link_load *nested = link_open(plugin->load->space, path);
    if (!nested || !nested->root || !VEC_PUSH(job->memory, &plugin->reach, nested->root))
        return NULL;
    return nested->root;
}

void check_job_learn(check_job *job)
{
    VEC_EACH(slot, &job->plugins) {
        check_plugin *plugin = *slot;
        VEC_EACH(path, &plugin->probe.made_global) {
            link_object *object = object_at(job, plugin, *path);
            if (object && !link_scope_has(&plugin->exposed, object))
                VEC_PUSH(job->memory, &plugin->exposed, object);
        }
    }
}

void check_job_close(check_job *job)
{
    link_world_close(&job->world);
}
