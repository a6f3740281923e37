#include "report/report.h"

#include "pins/plan.h"
#include "rules/engine/describe.h"
#include "rules/engine/phrase.h"

report report_make(rules_pass *pass, report_style style)
{
    arena *memory = pass->memory;
    report made = {.pass = pass, .style = style};
    pass->verbose = style.verbose;
    pass->demangle = style.demangle;
    for (size_t i = 0; i < pass->findings.count && !memory->failed; i++) {
        rule_finding *finding = pass->findings.items[i];
        string_vec novel = {0};
        if (baseline_accepts(memory, style.accepted, finding, &novel)) {
            made.accepted++;
            continue;
        }
        describe_finding(pass, finding);
        if (!finding->avoid)
            finding->avoid = style.avoid(style.avoid_data, pass, finding);
        finding->or_pin = pins_offer(pass, finding);
        if (novel.count)
            phrase_add_row(pass, finding, "new", "not in the baseline: %s",
                           phrase_list(pass, &novel, 3));
        VEC_PUSH(memory, &made.findings, finding);
        made.counts[finding->severity]++;
        made.failed |= report_is_failed_by(&style, finding);
    }
    made.stale = baseline_stale(memory, style.accepted, style.probed);
    return made;
}
