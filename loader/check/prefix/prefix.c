#include "check/prefix/prefix.h"

#include "check/prefix/trees.h"
#include "check/prepare.h"

typedef VEC(tree_set *) tree_sets;

typedef struct prefix_work {
    const target_request *request;
    prefix_check *check;
    directory_groups groups;
    tree_sets sets; /* the first is for the usual ld.so */
    map covered;    /* the files on the shelf that some sound process has, and all plugins */
    map plugins;    /* the paths of those that a target has */
} prefix_work;

static tree_set *set_for(arena *memory, prefix_work *work, const ldso_file *program)
{
    ldso_world *world = work->sets.items[0]->target.world;
    const ldso_file *loader = ldso_file_open(world, ldso_path(world, program->elf.interpreter));
    VEC_EACH(set, &work->sets) {
        const ldso_file *own = (*set)->target.world->loader;
        if (loader->defect.kind || (own && elf_source_is_same(&own->source, &loader->source)))
            return *set;
    }
    tree_set *set = trees_begin(memory, &work->check->bare, &work->check->files, program);
    return set && VEC_PUSH(memory, &work->sets, set) ? set : NULL;
}

static void judge_programs(arena *memory, prefix_work *work)
{
    prefix_check *check = work->check;
    tree_set *usual = trees_begin(memory, &check->bare, &check->files, NULL);
    if (!usual || !VEC_PUSH(memory, &work->sets, usual))
        return;
    VEC_EACH(entry, &check->files.files) {
        tree_set *set = survey_is_program(*entry) ? set_for(memory, work, (*entry)->file) : NULL;
        check->programs += set && trees_add(set, *entry);
    }
    VEC_EACH(set, &work->sets)
        trees_judge(*set);
}

static void run_job(void *context, size_t number, arena *memory)
{
    prefix_work *work = context;
    if (number)
        directories_judge(memory, work->request, &work->check->bare,
                          work->groups.items[number - 1]);
    else
        judge_programs(memory, work);
}

static bool cover(arena *memory, prefix_work *work, const ldso_file *original)
{
    return original && map_add(memory, &work->covered, &original, sizeof original);
}

static void cover_load(arena *memory, prefix_work *work, const ldso_load *load)
{
    for (size_t i = 0; load && !load->broken && i < load->scope.count; i++)
        cover(memory, work, load->scope.items[i]->file->original);
}

/* A host that is a library is not covered by its plugins, whose check leaves out its own bindings.
 */
static void cover_plugins(arena *memory, prefix_work *work, const check_target *target)
{
    const ldso_shelf *shelf = &work->check->files.shared.shelf;
    VEC_EACH(plugin, &target->plugins) {
        cover(memory, work, map_get_string(&shelf->by_path, (*plugin)->path));
        map_add_string(memory, &work->plugins, (*plugin)->path);
        const ldso_load *load = (*plugin)->modelled ? (*plugin)->modelled->load : NULL;
        for (size_t i = 0; load && !load->broken && i < load->added.count; i++)
            cover(memory, work, load->added.items[i]->file->original);
        work->check->plugins += load != NULL;
    }
}

/* Judges each shared object that no program or plugin loads. Those that nothing links come first,
 * since the others may need what they bring. */
static void judge_the_rest(arena *memory, prefix_work *work)
{
    tree_set *usual = work->sets.items[0];
    for (int linked = 0; linked < 2; linked++)
        VEC_EACH(entry, &work->check->files.files)
            if ((*entry)->is_linked == linked && !survey_is_program(*entry) &&
                !map_get_string(&work->plugins, (*entry)->path) &&
                cover(memory, work, (*entry)->file))
                cover_load(memory, work, trees_add(usual, *entry));
    VEC_EACH(entry, &work->check->files.files)
        VEC_EACH(path, &(*entry)->names)
            if (*path != (*entry)->path && !survey_is_program(*entry) && !(*entry)->is_linked &&
                !text_starts(path_name(*path), "lib") && !map_get_string(&work->plugins, *path))
                trees_add_link(usual, *entry, *path);
    trees_judge(usual);
}

/* Lists the files of the plugin directories that no target has, and counts the libraries. */
static void count_the_rest(arena *memory, prefix_work *work)
{
    prefix_check *check = work->check;
    map plugins = {0};
    map_merge(memory, &plugins, &work->plugins);
    VEC_EACH(group, &work->groups) {
        VEC_EACH(part, &(*group)->parts)
            VEC_EACH(entry, &(*part)->entries) {
                const ldso_file *file =
                    map_get_string(&check->files.shared.shelf.by_path, entry->path);
                if (file && (entry->by_content || !(*group)->targets.count) &&
                    !map_get(&work->covered, &file, sizeof file) &&
                    map_add_string(memory, &plugins, file->path))
                    VEC_PUSH(memory, &check->hostless, file->path);
            }
    }
    VEC_EACH(entry, &check->files.files) {
        bool is_plugin = false;
        VEC_EACH(name, &(*entry)->names)
            is_plugin = is_plugin || map_get_string(&plugins, *name);
        check->libraries += !is_plugin && !survey_is_program(*entry);
    }
}

static mcaload_status refuse_empty(const prefix_check *check, const char *path,
                                   mcaload_error *error)
{
    const prefix_omissions *omitted = &check->files.omitted;
    if (omitted->gaps.count)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "the check is incomplete: %s",
                    omitted->gaps.items[0]);
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "%s has no plugins, libraries or dynamically linked programs for %s; %s", path,
                check->files.shared.arch->name,
                omitted->paths[OMITTED_FOREIGN].count
                    ? "for another machine's files, give its root as --sysroot"
                    : "give the directory that holds them");
}

/* Refuses a request that would give a verdict on something else than the user meant. */
static mcaload_status refuse_misuse(arena *memory, const prefix_work *work, const char *path,
                                    mcaload_error *error)
{
    const target_request *request = work->request;
    const machine *on = &request->machine;
    const process_prefix *prefix = &work->check->files.shared;
    const prefix_library *libc = map_get_string(&prefix->libraries, "libc.so.6");
    if (!on->root && !text_equal(prefix->path, "/") && libc && libc->is_public &&
        text_starts(libc->path, path_join(memory, prefix->path, "usr/")))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "%s is the root of another system, whose files would get this one's libraries; "
                    "check / with that as --sysroot",
                    path);
    bool has_preset = false;
    VEC_EACH(group, &work->groups)
        has_preset |= (*group)->parts.items[0]->preset != &preset_none;
    if (!has_preset &&
        (request->hosts.count || request->mode || request->lazy || request->deepbind))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "%s is a prefix, with no directory that a preset takes, so a host or its flags "
                    "would change nothing; give them with the plugins' own directory",
                    path);
    /* This refuses a preload that cannot be loaded. */
    target_request preloading = work->check->bare;
    preloading.paths = (string_vec){0};
    check_target *host = request->preloads.count ? ARENA_NEW(memory, check_target) : NULL;
    return host ? prepare_host(memory, &preloading, host, error) : MCALOAD_OK;
}

mcaload_status prefix_open(arena *memory, const target_request *request, const preset_list *presets,
                           const char *path, prefix_check *check, mcaload_error *error)
{
    mcaload_status status = survey_take(memory, request, presets, path, &check->files, error);
    if (status || !check->files.files.count)
        return status ? status : refuse_empty(check, path, error);
    check->bare = *request;
    check->bare.hosts = (string_vec){0};
    check->bare.preset = NULL;
    check->bare.mode = MCALOAD_MODE_DEFAULT;
    check->bare.lazy = check->bare.deepbind = false;
    prefix_work work = {.request = request,
                        .check = check,
                        .groups = directories_find(memory, request, presets, &check->files)};
    if ((status = refuse_misuse(memory, &work, path, error)))
        return status;
    /* Pins remember which of them were used. */
    parallel_run(memory, (parallel_work){run_job, &work, 1 + work.groups.count, request->progress,
                                         "judging directories", request->pins != NULL});
    if (memory->failed)
        return FAIL_MEMORY(error);
    VEC_EACH(set, &work.sets)
        VEC_EACH(start, &(*set)->target.files.model.plugins)
            cover_load(memory, &work, (*start)->load);
    VEC_EACH(group, &work.groups) {
        if ((*group)->status)
            return FAIL(error, (*group)->status, "%s", (*group)->failure->message);
        VEC_EACH(target, &(*group)->targets)
            if (VEC_PUSH(memory, &check->targets, *target))
                cover_plugins(memory, &work, *target);
    }
    count_the_rest(memory, &work);
    judge_the_rest(memory, &work);
    VEC_EACH(set, &work.sets) {
        trees_end(*set);
        if ((*set)->target.files.model.plugins.count)
            VEC_PUSH(memory, &check->targets, &(*set)->target);
    }
    arena_gather_failures(memory);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}
