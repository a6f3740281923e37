#include "check/verdict.h"

#include "check/orders.h"
#include "rules/culprits.h"

static const char *advise_exclusion(void *target, const rules_pass *pass,
                                    const rule_finding *finding)
{
    const check_exclusion exclusion = exclusion_spell(target, &finding->culprits);
    if (exclusion.too_long)
        return text_format(pass->memory, "leave out %zu plugins; --json lists them as \"culprits\"",
                           finding->culprits.count);
    return exclusion_tell(pass, &exclusion);
}

void verdict_reach(check_target *target, report_style style, check_verdict *verdict)
{
    *verdict = (check_verdict){.pass = orders_apply_rules(&target->files.whole)};
    style.avoid = advise_exclusion;
    style.avoid_data = target;
    verdict->shown = report_make(&verdict->pass, style);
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

void verdict_find_way_out(check_target *target, check_verdict *verdict)
{
    enum {
        MOST_ROUNDS = 4 /* leaving one plugin out can expose a fault of another */
    };
    arena *memory = target->memory;
    const process *whole = &target->files.whole;
    const report_style *style = &verdict->shown.style;
    bool *left_out = verdict->shown.failed ? ARENA_ARRAY(memory, bool, whole->numbered) : NULL;
    progress state = left_out && !memory->failed
                         ? mark_failures(memory, &verdict->shown.findings, style, left_out)
                         : HOPELESS;
    for (int round = 0; state == MARKED_MORE && round < MOST_ROUNDS; round++) {
        process_plugins marked = {0};
        VEC_EACH(plugin, &whole->plugins)
            if (left_out[(*plugin)->number])
                VEC_PUSH(memory, &marked, *plugin);
        verdict->way_out = exclusion_spell(target, &marked);
        if (verdict->way_out.too_long || marked.count == whole->plugins.count)
            return;
        process rest = process_without(whole, left_out);
        const rules_pass again = orders_apply_rules(&rest);
        state = mark_failures(memory, &again.findings, style, left_out);
        verdict->has_way_out = state == PASSES;
    }
}
