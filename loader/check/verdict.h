/* The report on a stack, and the shortest way to a pass. */
#ifndef CHECK_VERDICT_H
#define CHECK_VERDICT_H

#include "check/stack.h"
#include "hosts/exclusion.h"
#include "report/report.h"

typedef struct check_verdict {
    rules_pass *passes; /* one for each target */
    report *reports;
    report shown;        /* all of those in one */
    rule_findings found; /* with those that the baseline accepts */
    bool has_way_out;
    check_exclusion way_out;
} check_verdict;

/* A finished pass over the target's process, or over a part of it. */
rules_pass verdict_apply_rules(const check_target *target, process *model);

/* False if memory ran out at once. Test stack_status() afterwards, here and below. */
bool verdict_reach(const check_stack *stack, report_style style, check_verdict *verdict);

/* Looks for a short list whose exclusion makes a failed check pass, by running the rules again
 * without those plugins. */
void verdict_find_way_out(const check_stack *stack, check_verdict *verdict);

/* Whether the lists leave none of its plugins to be judged. */
static inline bool verdict_is_vacuous(const check_target *target)
{
    return !target->files.model.plugins.count;
}

#endif
