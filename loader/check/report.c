#include "check/report.h"

static bool fails(const check_finding *finding, check_style style)
{
    return finding->severity >= (style.strict ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_ERROR);
}

static bool needs_probe(check_rule rule)
{
    return rule == RULE_LOAD_CRASH || rule == RULE_LOAD_TIMEOUT || rule == RULE_SIGNAL_HANDLER;
}

void check_report_make(check_job *job, const baseline *accepted, check_style style,
                       check_report *report)
{
    arena *memory = job->memory;
    *report = (check_report){0};
    check_analysis *analysis = &report->analysis;
    check_analyse(job, NULL, analysis);
    analysis->verbose = style.verbose;
    analysis->demangle = style.demangle;
    for (size_t i = 0; i < analysis->findings.count && !memory->failed; i++) {
        check_finding *finding = analysis->findings.items[i];
        string_vec novel = {0};
        if (baseline_accepts(memory, accepted, finding, &novel)) {
            report->accepted++;
            continue;
        }
        check_describe(analysis, finding);
        if (novel.count)
            words_row(analysis, finding, "new", "not in the baseline: %s",
                      words_list(analysis, &novel, 3));
        VEC_PUSH(memory, &report->findings, finding);
        report->counts[finding->severity]++;
        report->failed |= fails(finding, style);
    }
    VEC_EACH(entry, &accepted->entries)
        if (!(*entry)->used && (style.probed || !needs_probe((*entry)->rule)))
            VEC_PUSH(memory, &report->stale, *entry);
}

typedef enum progress {
    PASSES,
    MARKED_MORE,
    HOPELESS
} progress;

static progress mark_failures(arena *memory, const check_findings *findings,
                              const baseline *accepted, check_style style, bool *left_out)
{
    progress result = PASSES;
    VEC_EACH(finding, findings) {
        string_vec novel;
        if (!fails(*finding, style) || baseline_accepts(memory, accepted, *finding, &novel))
            continue;
        if (!check_mark_culprits(*finding, left_out))
            return HOPELESS;
        result = MARKED_MORE;
    }
    return result;
}

bool check_report_way_out(check_job *job, const baseline *accepted, check_style style,
                          const check_report *report, check_exclusion *exclusion)
{
    enum {
        MOST_ROUNDS = 4
    }; /* leaving one plugin out can expose a fault of another */
    arena *memory = job->memory;
    bool *left_out = ARENA_ARRAY(memory, bool, job->plugins.count);
    progress state =
        left_out ? mark_failures(memory, &report->findings, accepted, style, left_out) : HOPELESS;
    for (int round = 0; state == MARKED_MORE && round < MOST_ROUNDS; round++) {
        check_plugins marked = {0};
        VEC_EACH(plugin, &report->analysis.plugins)
            if (left_out[(*plugin)->number])
                VEC_PUSH(memory, &marked, *plugin);
        *exclusion = check_spell_exclusion(job, &marked);
        if (exclusion->too_long || marked.count == report->analysis.plugins.count)
            return false;
        check_analysis again;
        check_analyse(job, left_out, &again);
        state = mark_failures(memory, &again.findings, accepted, style, left_out);
    }
    return state == PASSES && report->failed;
}
