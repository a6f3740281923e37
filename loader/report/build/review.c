#include "report/build/review.h"

#include "pins/plan.h"
#include "rules/engine/describe.h"
#include "rules/engine/phrase.h"

bool review_finding(rules_pass *pass, const review_style *style, rule_finding *finding)
{
    string_vec novel = {0};
    if (baseline_accepts(pass->memory, style->accepted, finding, &novel))
        return false;
    pass->verbose = style->verbose;
    pass->demangle = style->demangle;
    describe_finding(pass, finding);
    finding->or_pin = pass->memory->failed ? NULL : pins_offer(pass, finding);
    if (novel.count)
        phrase_add_row(pass, finding, "new", "not in the baseline: %s",
                       phrase_list(pass, &novel, 3));
    return true;
}
