#include "check/summary.h"

#include "check/heading.h"
#include "report/build/builder.h"
#include "rules/engine/pass.h"
#include "rules/engine/phrase.h"

static report_plugin copy_plugin(rules_pass *pass, const check_plugin *plugin)
{
    static const char *const results[] = {[PROBE_LOADED] = "loaded",
                                          [PROBE_SKIPPED] = "skipped",
                                          [PROBE_CRASHED] = "crashed",
                                          [PROBE_HUNG] = "timed-out"};
    const process_probe probe = plugin->modelled ? plugin->modelled->probe : (process_probe){0};
    return (report_plugin){
        .path = phrase_path(pass, plugin->path),
        .name = plugin->name,
        .framework = plugin->framework ? plugin->framework->name : NULL,
        .excluded_by = plugin->excluded && plugin->framework ? plugin->framework->source : NULL,
        .probe_result = results[probe.end],
        .probe_reason = probe.how,
        .made_global = probe.made_global};
}

static report_part copy_part(const check_target *target, rules_pass *pass, bool failed)
{
    static const char *const clues[] = {[CLUE_NONE] = "preset",
                                        [CLUE_DEFINES] = "defines-names",
                                        [CLUE_DIRECTORY] = "names-directory",
                                        [CLUE_LINKED] = "linked"};
    const process *model = &target->files.model;
    const char *program = target->part->program;
    report_part part = {.program = program ? phrase_path(pass, program) : NULL,
                        .preset = target->preset->name,
                        .mode = process_mode_name(model->mode),
                        .arch = model->world->arch->name,
                        .flags_from = target->opener ? phrase_path(pass, target->opener) : NULL,
                        .host_assumed = model->host_assumed ? clues[target->clue] : NULL,
                        .host_refused = model->host_roots.count ? NULL : target->unstartable,
                        .lazy = model->habits.lazy,
                        .deepbind = model->habits.deepbind,
                        .mode_guessed = model->habits.mode_unknown,
                        .passed = !failed,
                        .judged = model->plugins.count - target->providers.count,
                        .directories = target->part->directories,
                        .below = target->part->below,
                        .passed_over = target->passed_over};
    VEC_EACH(root, &model->host_roots)
        VEC_PUSH(pass->memory, &part.hosts, phrase_path(pass, (*root)->path));
    VEC_EACH(plugin, &target->providers)
        VEC_PUSH(pass->memory, &part.providers, phrase_path(pass, (*plugin)->path));
    VEC_EACH(plugin, &target->plugins)
        VEC_PUSH(pass->memory, &part.plugins, copy_plugin(pass, *plugin));
    return part;
}

static void add_files(report_builder *builder, rules_pass *pass)
{
    VEC_EACH(object, &pass->process->host->objects)
        builder_add_file(builder, pass, *object, NULL);
    VEC_EACH(plugin, &pass->process->plugins)
        VEC_EACH(object, &(*plugin)->load->added)
            builder_add_file(builder, pass, *object, NULL);
}

/* The findings of all targets are sorted together. Until then, `number` is a place in `passes`. */
static void add_findings(report_builder *builder, const check_stack *stack,
                         const check_verdict *verdict)
{
    rule_findings all = {0};
    VEC(rules_pass *) passes = {0};
    for (size_t i = 0; i < stack->targets.count; i++)
        VEC_EACH(finding, &verdict->targets[i].shown) {
            (*finding)->number = passes.count;
            if (VEC_PUSH(stack->memory, &passes, &verdict->targets[i].pass))
                VEC_PUSH(stack->memory, &all, *finding);
        }
    VEC_SORT(&all, rules_compare_findings);
    VEC_EACH(finding, &all)
        builder_add_finding(builder, passes.items[(*finding)->number], *finding);
}

report check_summarise(const check_stack *stack, const check_verdict *verdict)
{
    arena *memory = stack->memory;
    report_builder builder = builder_begin(memory, "check", verdict->style);
    report *made = &builder.made;
    for (size_t i = 0; i < stack->targets.count; i++) {
        const check_target *target = stack->targets.items[i];
        rules_pass *pass = &verdict->targets[i].pass;
        VEC_PUSH(memory, &made->headings, check_heading(target, pass, stack->targets.count > 1));
        VEC_PUSH(memory, &made->parts, copy_part(target, pass, verdict->targets[i].failed));
        add_files(&builder, pass);
    }
    add_findings(&builder, stack, verdict);
    made->failed = verdict->failed;
    made->accepted = verdict->accepted;
    made->preloads = stack->targets.items[0]->request->preloads;
    made->incomplete = stack->gaps;
    if (verdict->has_way_out) {
        rules_pass *pass = &verdict->targets->pass;
        made->would_pass.words = exclusion_tell(pass, &verdict->way_out);
        made->would_pass.settings = verdict->way_out.settings;
        VEC_EACH(plugin, &verdict->way_out.unlistable)
            VEC_PUSH(memory, &made->would_pass.move, phrase_path(pass, (*plugin)->path));
    }
    return builder_end(&builder);
}
