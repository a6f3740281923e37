#include "check/verdict.h"

#include "check/orders.h"
#include "rules/engine/culprits.h"
#include "rules/engine/pass.h"

static const char *advise_exclusion(void *target, const rules_pass *pass,
                                    const rule_finding *finding)
{
    const check_exclusion exclusion = exclusion_spell(target, &finding->culprits);
    if (exclusion.too_long)
        return text_format(pass->memory, "leave out %zu plugins; --json lists them as \"culprits\"",
                           finding->culprits.count);
    return exclusion_tell(pass, &exclusion);
}

static const char *advise_program(void *target, const rules_pass *pass, const rule_finding *finding)
{
    (void)target, (void)pass, (void)finding;
    return "no list leaves out a program's own libraries; see the fix";
}

/* Pins for a program's start are written from a run of it. */
static void offer_pins_by_run(const report *shown, const char *program)
{
    VEC_EACH(finding, &shown->findings)
        if ((*finding)->or_pin)
            (*finding)->or_pin = text_format(
                shown->pass->memory, "or pin the references: mcaload --run --write-pins FILE -- %s",
                program);
}

static bool concerns_judged(const check_target *target, const rule_finding *finding)
{
    VEC_EACH(plugin, &finding->plugins)
        if ((*plugin)->number < target->plugins.count)
            return true;
    return !finding->plugins.count;
}

rules_pass verdict_apply_rules(const check_target *target, process *model)
{
    if (target->part->program) {
        rules_pass pass = rules_begin(model);
        rules_apply_to_plugin(&pass, model->plugins.items[0]);
        rules_finish(&pass);
        return pass;
    }
    rules_pass pass = orders_apply_rules(model);
    size_t kept = 0;
    VEC_EACH(finding, &pass.findings)
        if (concerns_judged(target, *finding))
            pass.findings.items[kept++] = *finding;
    pass.findings.count = kept;
    return pass;
}

static void merge(arena *memory, const report *one, check_verdict *verdict)
{
    report *all = &verdict->shown;
    VEC_EACH(finding, &one->pass->findings)
        VEC_PUSH(memory, &verdict->found, *finding);
    VEC_EACH(finding, &one->findings) {
        (*finding)->number = all->findings.count;
        VEC_PUSH(memory, &all->findings, *finding);
        all->counts[(*finding)->severity]++;
    }
    all->accepted += one->accepted;
    all->failed |= one->failed;
    all->stale = one->stale; /* the last has seen every entry that is used */
}

static void add_files(const check_stack *stack, baseline_names *names)
{
    VEC_EACH(target, &stack->targets) {
        names->machine = (*target)->request->machine;
        VEC_EACH(path, &(*target)->request->paths)
            baseline_names_add_root(stack->memory, names, *path);
        baseline_names_add_process(stack->memory, names, &(*target)->files.model);
    }
}

bool verdict_reach(const check_stack *stack, report_style style, check_verdict *verdict)
{
    arena *memory = stack->memory;
    *verdict = (check_verdict){.passes = ARENA_ARRAY(memory, rules_pass, stack->targets.count),
                               .reports = ARENA_ARRAY(memory, report, stack->targets.count)};
    if (memory->failed)
        return false;
    if (style.accepted->names)
        add_files(stack, style.accepted->names);
    verdict->shown = (report){.pass = verdict->passes, .style = style};
    for (size_t i = 0; i < stack->targets.count; i++) {
        check_target *target = stack->targets.items[i];
        verdict->passes[i] = verdict_apply_rules(target, &target->files.model);
        style.avoid = target->part->program ? advise_program : advise_exclusion;
        style.avoid_data = target;
        verdict->reports[i] = report_make(&verdict->passes[i], style);
        if (target->part->program)
            offer_pins_by_run(&verdict->reports[i], target->part->program);
        verdict->reports[i].failed |= style.strict && verdict_is_vacuous(target);
        merge(memory, &verdict->reports[i], verdict);
    }
    verdict->shown.failed |= stack->gaps.count > 0;
    VEC_SORT(&verdict->shown.findings, rules_compare_findings);
    return true;
}

typedef enum progress {
    PASSES,
    MARKED_MORE,
    HOPELESS
} progress;

static progress mark_failures(arena *memory, const rule_findings *findings,
                              const report_style *style, bool *left_out)
{
    progress result = PASSES;
    VEC_EACH(finding, findings) {
        string_vec novel;
        if (!report_is_failed_by(style, *finding) ||
            baseline_accepts(memory, style->accepted, *finding, &novel))
            continue;
        if (!culprits_mark(*finding, left_out))
            return HOPELESS;
        result = MARKED_MORE;
    }
    return result;
}

/* `may_empty` if leaving out all of the target's plugins would still leave something to judge. */
static bool find_way_out(const check_target *target, const report *shown, bool may_empty,
                         check_exclusion *way_out)
{
    enum {
        MOST_ROUNDS = 4 /* leaving one plugin out can expose a fault of another */
    };
    arena *memory = target->memory;
    const process *model = &target->files.model;
    if (target->part->program || verdict_is_vacuous(target))
        return false;
    bool *left_out = ARENA_ARRAY(memory, bool, model->numbered);
    progress state = memory->failed
                         ? HOPELESS
                         : mark_failures(memory, &shown->findings, &shown->style, left_out);
    for (int round = 0; state == MARKED_MORE && round < MOST_ROUNDS; round++) {
        process_plugins marked = {0};
        VEC_EACH(plugin, &model->plugins)
            if (left_out[(*plugin)->number])
                VEC_PUSH(memory, &marked, *plugin);
        *way_out = exclusion_spell(target, &marked);
        if (way_out->too_long)
            return false;
        if (marked.count + target->providers.count >= model->plugins.count)
            return may_empty;
        process rest = process_without(model, left_out);
        const rules_pass again = verdict_apply_rules(target, &rest);
        state = mark_failures(memory, &again.findings, &shown->style, left_out);
    }
    return state == PASSES;
}

void verdict_find_way_out(const check_stack *stack, check_verdict *verdict)
{
    check_exclusion *all = &verdict->way_out;
    verdict->has_way_out = verdict->shown.failed && !stack->gaps.count;
    bool may_empty = false;
    for (size_t i = 0; !verdict->shown.style.strict && i < stack->targets.count; i++)
        may_empty |= !verdict->reports[i].failed && !verdict_is_vacuous(stack->targets.items[i]);
    for (size_t i = 0; verdict->has_way_out && i < stack->targets.count; i++) {
        check_exclusion one = {0};
        if (verdict->reports[i].failed)
            verdict->has_way_out =
                find_way_out(stack->targets.items[i], &verdict->reports[i], may_empty, &one);
        VEC_EACH(entry, &one.settings)
            VEC_PUSH(stack->memory, &all->settings, *entry);
        VEC_EACH(plugin, &one.unlistable)
            VEC_PUSH(stack->memory, &all->unlistable, *plugin);
        all->overriding = one.overriding ? one.overriding : all->overriding;
    }
}
