#include "check/verdict.h"

#include "check/orders.h"
#include "check/prefix/causes.h"
#include "rules/engine/culprits.h"
#include "rules/engine/pass.h"

/* Returns the finding's `avoid` line: how to leave out its culprits. */
static const char *advise(const check_target *target, const rules_pass *pass,
                          const rule_finding *finding)
{
    if (target->is_trees || finding->is_of_several)
        return RULE_ONLY_BY_FIX;
    if (target->part->program)
        return "no list leaves out a program's own libraries; see the fix";
    const exclusion_advice exclusion = exclusion_advise(target, &finding->culprits);
    if (exclusion.needed)
        return text_format(pass->memory,
                           "other files or its package need %s, so it has to stay; see the fix",
                           path_name(exclusion.needed->path));
    if (exclusion.too_long)
        return text_format(pass->memory, "leave out %zu plugins; --json lists them as \"culprits\"",
                           finding->culprits.count);
    return exclusion_phrase(pass, &exclusion);
}

/* Gives a baseline the roots and files from which it makes its names. */
static void add_baseline_names(const check_targets *checked, baseline_names *names)
{
    VEC_EACH(target, &checked->targets) {
        names->machine = (*target)->request->machine;
        VEC_EACH(path, &(*target)->request->paths)
            baseline_names_add_root(checked->memory, names, *path);
        baseline_names_add_process(checked->memory, names, &(*target)->files.model);
    }
}

/* Applies the rules, and lists the findings that neither the baseline nor an earlier one covers. */
static void judge(check_target *target, check_verdict *verdict, cause_list *causes,
                  target_verdict *result)
{
    arena *memory = verdict->memory;
    result->pass = target->pass ? *target->pass : orders_apply_rules(target, &target->files.model);
    result->pass.verbose = verdict->style.verbose;
    result->failed = verdict->style.strict && verdict_is_vacuous(target);
    VEC_EACH(finding, &result->pass.findings) {
        VEC_PUSH(memory, &verdict->found, *finding);
        if (baseline_accepts(memory, verdict->style.accepted, *finding, &(string_vec){0})) {
            verdict->accepted++;
            continue;
        }
        if (!causes || causes_add(causes, target, *finding))
            VEC_PUSH(memory, &result->shown, *finding);
        result->failed |= review_fails(&verdict->style, *finding);
    }
    verdict->failed |= result->failed;
}

static void describe(const check_target *target, const review_style *style, target_verdict *result)
{
    rules_pass *pass = &result->pass;
    VEC_EACH(slot, &result->shown) {
        rule_finding *finding = *slot;
        pass->process = finding->process;
        if (!review_finding(pass, style, finding) || pass->memory->failed)
            continue;
        if (!finding->avoid)
            finding->avoid = advise(target, pass, finding);
        if (finding->victims.count)
            causes_describe(pass, finding);
    }
}

bool verdict_reach(const check_targets *checked, review_style style, check_verdict *verdict)
{
    *verdict = (check_verdict){
        .memory = checked->memory,
        .style = style,
        .targets = ARENA_ARRAY(checked->memory, target_verdict, checked->targets.count),
        .failed = checked->gaps.count > 0};
    if (checked->memory->failed)
        return false;
    if (style.accepted->names)
        add_baseline_names(checked, style.accepted->names);
    cause_list causes = {.memory = checked->memory};
    /* Trees go first: where a cause breaks a program too, excluding plugins is no cure. */
    for (int trees = 1; trees >= 0; trees--)
        for (size_t i = 0; i < checked->targets.count; i++)
            if (checked->targets.items[i]->is_trees == trees)
                judge(checked->targets.items[i], verdict, checked->prefixes.count ? &causes : NULL,
                      &verdict->targets[i]);
    for (size_t i = 0; i < checked->targets.count && !checked->memory->failed; i++)
        describe(checked->targets.items[i], &style, &verdict->targets[i]);
    return !checked->memory->failed;
}

typedef enum progress {
    PASSES,
    MARKED_MORE,
    HOPELESS
} progress;

/* Marks the plugins to leave out for each finding that fails the check. */
static progress mark_failures(arena *memory, const rule_findings *findings,
                              const review_style *style, bool *left_out)
{
    progress result = PASSES;
    VEC_EACH(finding, findings) {
        string_vec novel;
        if (!review_fails(style, *finding) ||
            baseline_accepts(memory, style->accepted, *finding, &novel))
            continue;
        if (!culprits_mark(*finding, left_out))
            return HOPELESS;
        result = MARKED_MORE;
    }
    return result;
}

/* Returns whether leaving out some plugins makes the target pass. With `may_empty` that may be all
 * of them, since other targets are left to judge. */
static bool find_way_out(const check_target *target, const rule_findings *shown,
                         const review_style *style, bool may_empty, exclusion_advice *way_out)
{
    enum {
        MOST_ROUNDS = 4 /* leaving one plugin out can expose a fault of another */
    };
    arena *memory = target->memory;
    const process *model = &target->files.model;
    if (target->part->program || target->is_trees || verdict_is_vacuous(target))
        return false;
    VEC_EACH(finding, shown)
        if ((*finding)->is_of_several && review_fails(style, *finding))
            return false;
    bool *left_out = ARENA_ARRAY(memory, bool, model->numbered);
    progress state = memory->failed ? HOPELESS : mark_failures(memory, shown, style, left_out);
    for (int round = 0; state == MARKED_MORE && round < MOST_ROUNDS; round++) {
        process_plugins marked = {0};
        VEC_EACH(plugin, &model->plugins)
            if (left_out[(*plugin)->number])
                VEC_PUSH(memory, &marked, *plugin);
        *way_out = exclusion_advise(target, &marked);
        if (way_out->too_long || way_out->needed)
            return false;
        if (marked.count + target->providers.count >= model->plugins.count)
            return may_empty;
        process rest = process_without(model, left_out);
        const rules_pass pass = orders_apply_rules(target, &rest);
        state = mark_failures(memory, &pass.findings, style, left_out);
    }
    return state == PASSES;
}

void verdict_find_way_out(const check_targets *checked, check_verdict *verdict)
{
    exclusion_advice *combined = &verdict->way_out;
    verdict->has_way_out = verdict->failed && !checked->gaps.count;
    bool may_empty = false;
    for (size_t i = 0; !verdict->style.strict && i < checked->targets.count; i++)
        may_empty |= !verdict->targets[i].failed && !verdict_is_vacuous(checked->targets.items[i]);
    for (size_t i = 0; verdict->has_way_out && i < checked->targets.count; i++) {
        exclusion_advice way_out = {0};
        if (verdict->targets[i].failed)
            verdict->has_way_out =
                find_way_out(checked->targets.items[i], &verdict->targets[i].shown, &verdict->style,
                             may_empty, &way_out);
        VEC_EACH(entry, &way_out.settings)
            VEC_PUSH(checked->memory, &combined->settings, *entry);
        VEC_EACH(plugin, &way_out.unlistable)
            VEC_PUSH(checked->memory, &combined->unlistable, *plugin);
        combined->override_file =
            way_out.override_file ? way_out.override_file : combined->override_file;
    }
}

static mcaload_status judge_with_pins(void *subject, ldso_pins *pins, pins_findings *found,
                                      mcaload_error *error)
{
    check_target *target = subject;
    rules_pass *pass = ARENA_NEW(target->memory, rules_pass);
    if (!pass)
        return FAIL_MEMORY(error);
    target->files.world.pins = pins;
    *pass = orders_apply_rules(target, &target->files.model);
    VEC_EACH(finding, &pass->findings)
        VEC_PUSH(target->memory, found, (pins_finding){pass, *finding});
    return ldso_status(target->world, error);
}

pins_proof verdict_begin_proof(const check_targets *checked)
{
    pins_proof proof = {.draft.memory = checked->memory,
                        .judge = judge_with_pins,
                        .subject = checked->targets.items[0]};
    VEC_EACH(target, &checked->targets)
        VEC_PUSH(checked->memory, &proof.worlds, (*target)->world);
    return proof;
}
