#include "probe/probe.h"

#include "base/clock.h"
#include "probe/together.h"
#include "probe/trial.h"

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

mcaload_status probe_status(const check_stack *stack, mcaload_error *error)
{
    const char *reason = NULL;
    const process_plugin *skipped = NULL;
    VEC_EACH(target, &stack->targets) {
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
        reason = text_format(stack->memory, "for %s, %s", skipped->path, skipped->probe.how);
    return reason ? FAIL(error, MCALOAD_ERR_SYSTEM,
                         "--probe could probe nothing: %s; leave it out, or judge a real job "
                         "with --run",
                         reason)
                  : MCALOAD_OK;
}
