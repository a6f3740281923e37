#include "probe/probe.h"

#include "base/clock.h"
#include "probe/trial.h"

enum {
    MOST_LEFT_OUT = 32,
    MOST_BISECTED = 4 /* members of a group that are found one by one */
};

/* Loads the plugin's libraries one by one, dependencies first, to see which makes each change. */
static mcaload_status trace_float_changes(const probe_setup *setup, process_plugin *plugin,
                                          mcaload_error *error)
{
    arena *memory = setup->target->memory;
    const ldso_scope order = ldso_relocation_order(plugin->load);
    probe_files files = {0};
    VEC_EACH(object, &order)
        VEC_PUSH(memory, &files, (probe_file){.plugin = plugin, .path = (*object)->path});
    if (files.count < 2)
        return MCALOAD_OK;
    probe_trial trial;
    const mcaload_status status = probe_trial_run(setup, &files, true, &trial, error);
    for (size_t i = 0; !status && i < files.count; i++)
        VEC_EACH(traced, &trial.results[i].float_changes)
            VEC_EACH(change, &plugin->probe.float_changes)
                if (text_equal(change->what, traced->what))
                    change->library = traced->library;
    return status;
}

static mcaload_status probe_alone(const probe_setup *setup, process_plugin *plugin, bool *no_host,
                                  mcaload_error *error)
{
    const bool lazy = setup->target->files.model.habits.lazy;
    probe_file file = probe_file_of(setup, plugin);
    const probe_files files = {&file, 1, 1};
    probe_trial trial;
    mcaload_status status = probe_trial_run(setup, &files, lazy, &trial, error);
    if (status)
        return status;
    plugin->probe = *trial.results;
    *no_host = trial.no_host;
    if (!lazy && plugin->probe.end == PROBE_CRASHED && plugin->probe.relocating) {
        status = probe_trial_run(setup, &files, true, &trial, error);
        plugin->probe.loads_lazily = !status && trial.results->end == PROBE_LOADED;
    }
    return !status && plugin->probe.float_changes.count ? trace_float_changes(setup, plugin, error)
                                                        : status;
}

/* Once `status` is a failure, every trial seems to survive, so the searches end by themselves. */
typedef struct search {
    const probe_setup *setup;
    arena *memory;
    probe_trial trial; /* the latest */
    mcaload_status status;
    mcaload_error *error;
} search;

static bool ends_early(search *state, const probe_files *files)
{
    if (!state->status)
        state->status =
            probe_trial_run(state->setup, files, state->setup->target->files.model.habits.lazy,
                            &state->trial, state->error);
    return !state->status && state->trial.ended_early;
}

static bool dies(search *state, const probe_files *files)
{
    return files->count && ends_early(state, files) &&
           probe_is_fatal(&state->trial.results[state->trial.last]);
}

/* Returns the `count` files at `first`, and then `rest`. */
static probe_files join(arena *memory, const probe_file *first, size_t count,
                        const probe_files *rest)
{
    probe_files joined = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(memory, &joined, first[i]);
    VEC_EACH(file, rest)
        VEC_PUSH(memory, &joined, *file);
    return joined;
}

/* Returns the length of the shortest prefix of `files` that kills the process when `group` follows
 * it. The first `count` files are known to. */
static size_t shortest_prefix(search *state, const probe_files *files, size_t count,
                              const probe_files *group)
{
    for (size_t safe = 0; safe + 1 < count;) {
        const size_t middle = safe + (count - safe) / 2;
        const probe_files tried = join(state->memory, files->items, middle, group);
        *(dies(state, &tried) ? &count : &safe) = middle;
    }
    return count;
}

/* Returns the files that are needed for the death in the latest trial, last found first. */
static probe_files narrow(search *state, const probe_files *files)
{
    const size_t last = state->trial.last;
    /* Later files have had no part in a death during a load. */
    const bool loading = !state->trial.results[last].unloading;
    probe_files group = join(state->memory, files->items + last, loading, &(probe_files){0});
    size_t count = loading ? last : files->count;
    while (count && group.count < MOST_BISECTED) {
        count = shortest_prefix(state, files, count, &group) - 1;
        group = join(state->memory, files->items + count, 1, &group);
        if (dies(state, &group))
            return group;
    }
    return join(state->memory, files->items, count, &group);
}

static process_modes modes_of(search *state, probe_files *group)
{
    const bool global = state->setup->target->files.model.mode == MCALOAD_MODE_GLOBAL;
    VEC_EACH(file, group)
        file->global = !global;
    return dies(state, group) ? IN_ONE_NAMESPACE : global ? IN_GLOBAL : IN_LOCAL;
}

/* Explains the death in the latest trial in its victim's `clash`, and returns the victim. */
static process_plugin *explain_death(search *state, const probe_files *files)
{
    process_plugin *victim = files->items[state->trial.last].plugin;
    probe_clash *clash = ARENA_NEW(state->memory, probe_clash);
    if (!clash)
        return victim;
    *clash =
        (probe_clash){.death = state->trial.results[state->trial.last], .modes = IN_ONE_NAMESPACE};
    probe_files group = narrow(state, files);
    /* Try the group once more, since a death by chance would have misled the search. */
    if (group.count > 1 && dies(state, &group)) {
        victim = group.items[state->trial.last].plugin;
        clash->death = state->trial.results[state->trial.last];
        VEC_EACH(file, &group)
            VEC_PUSH(state->memory, &clash->group, file->plugin);
        clash->modes = modes_of(state, &group);
    }
    victim->probe.clash = clash;
    return victim;
}

static void reverse(probe_files *files)
{
    for (size_t i = 0; i < files->count / 2; i++) {
        const probe_file first = files->items[i];
        files->items[i] = files->items[files->count - 1 - i];
        files->items[files->count - 1 - i] = first;
    }
}

/* Loads the files, each of which loads alone, in their order and in the reverse. A plugin that dies
 * gets its probe's `clash` and is left out of the next try. The list is used up. */
static mcaload_status probe_together(const probe_setup *setup, probe_files *files,
                                     mcaload_error *error)
{
    search state = {.setup = setup, .memory = setup->target->memory, .error = error};
    for (int orders = 0, left_out = 0; files->count > 1 && left_out < MOST_LEFT_OUT;) {
        if (ends_early(&state, files)) {
            process_plugin *plugin = probe_is_fatal(&state.trial.results[state.trial.last])
                                         ? explain_death(&state, files)
                                         : files->items[state.trial.last].plugin;
            plugin->probe.loads_with_others = false;
            VEC_KEEP(file, files, file->plugin != plugin);
            left_out++;
            continue;
        }
        if (state.status)
            break;
        for (size_t i = 0; i < files->count; i++)
            files->items[i].plugin->probe.loads_with_others |=
                state.trial.results[i].end == PROBE_LOADED;
        if (++orders == 2)
            break;
        reverse(files);
    }
    return state.status;
}

mcaload_status probe_plugins(check_target *target, double timeout, const string_vec *variables,
                             mcaload_error *error)
{
    const process *model = &target->files.model;
    if (model->world->arch != elf_arch_native() || model->world->machine.root)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "--probe cannot run another machine's files; run it there, or leave it out");
    probe_setup setup = probe_setup_of(target, timeout);
    setup.variables = *variables;
    probe_files loadable = {0};
    const process_plugin *previous = NULL;
    bool no_host = false;
    double spent = 0;
    VEC_EACH(each, &target->plugins) {
        process_plugin *plugin = (*each)->modelled;
        if (!plugin || !process_can_load(plugin))
            continue;
        if (no_host) {
            plugin->probe = previous->probe;
            continue;
        }
        const double start = clock_seconds();
        const mcaload_status status = probe_alone(&setup, plugin, &no_host, error);
        if (status)
            return status;
        if (plugin->probe.end == PROBE_LOADED) {
            VEC_PUSH(target->memory, &loadable, probe_file_of(&setup, plugin));
            spent += clock_seconds() - start;
        }
        previous = plugin;
    }
    /* Plugins that are slow one by one have not stalled if they are as slow together. */
    setup.timeout += (double)(unsigned long)(2 * spent);
    return model->mode == MCALOAD_MODE_NAMESPACE ? MCALOAD_OK
                                                 : probe_together(&setup, &loadable, error);
}

mcaload_status probe_status(const check_targets *checked, mcaload_error *error)
{
    const char *reason = NULL;
    const process_plugin *skipped = NULL;
    VEC_EACH(target, &checked->targets) {
        if ((*target)->part->program) {
            reason = reason ? reason : "it loads plugins, and never runs a program";
            continue;
        }
        VEC_EACH(plugin, &(*target)->files.model.plugins) {
            if (probe_was_tried(*plugin))
                return MCALOAD_OK;
            reason = "ld.so cannot load any of the plugins";
            skipped = !skipped && (*plugin)->probe.how ? *plugin : skipped;
        }
    }
    if (skipped)
        reason = text_format(checked->memory, "for %s, %s", skipped->path, skipped->probe.how);
    return reason ? FAIL(error, MCALOAD_ERR_SYSTEM,
                         "--probe could probe nothing: %s; leave it out, or judge a real job "
                         "with --run",
                         reason)
                  : MCALOAD_OK;
}
