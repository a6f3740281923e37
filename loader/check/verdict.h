/* The report on a target, and the shortest way to a pass. */
#ifndef CHECK_VERDICT_H
#define CHECK_VERDICT_H

#include "check/exclusion.h"
#include "report/report.h"

/* It points into itself, so it must not move. */
typedef struct check_verdict {
    rules_pass pass;
    report shown;
    bool has_way_out;
    check_exclusion way_out;
} check_verdict;

/* Test check_status() afterwards, here and below. */
void verdict_reach(check_target *target, report_style style, check_verdict *verdict);

/* Looks for a short list whose exclusion makes a failed check pass, by running the rules again
 * without those plugins. */
void verdict_find_way_out(check_target *target, check_verdict *verdict);

#endif
