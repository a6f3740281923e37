/* The result of a check, after the baseline. */
#ifndef CHECK_REPORT_H
#define CHECK_REPORT_H

#include "check/baseline.h"
#include "check/words.h"

typedef struct check_style {
    bool strict; /* warnings fail too */
    bool verbose, demangle, probed;
} check_style;

typedef struct check_report {
    check_analysis analysis; /* its findings include the accepted ones */
    check_findings findings; /* to be shown, and so put into words */
    size_t counts[MCALOAD_SEVERITY_ERROR + 1];
    size_t accepted;
    VEC(const baseline_entry *) stale;
    bool failed;
} check_report;

/* Test check_job_status() afterwards, here and below. */
void check_report_make(check_job *job, const baseline *accepted, check_style style,
                       check_report *report);

/* A short list whose exclusion makes a failed check pass, found by running the rules again without
 * those plugins. False if there is none. */
bool check_report_way_out(check_job *job, const baseline *accepted, check_style style,
                          const check_report *report, check_exclusion *exclusion);

#endif
