/* The findings of one pass, after the baseline and in words. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "baseline/baseline.h"

typedef struct report_style {
    bool strict; /* warnings fail too */
    bool verbose, demangle, probed;
    const baseline *accepted;
    /* What an administrator can do about a finding whose rule has nothing better to offer. */
    const char *(*avoid)(void *data, const rules_pass *pass, const rule_finding *finding);
    void *avoid_data;
} report_style;

typedef struct report {
    rules_pass *pass; /* its findings include the accepted ones */
    report_style style;
    rule_findings findings; /* to be shown, and so put into words */
    size_t counts[MCALOAD_SEVERITY_ERROR + 1];
    size_t accepted;
    baseline_entries stale;
    bool failed;
} report;

static inline bool report_is_failed_by(const report_style *style, const rule_finding *finding)
{
    return finding->severity >= (style->strict ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_ERROR);
}

/* The pass is finished, and outlives the report. Test its arena's `failed` afterwards. */
report report_make(rules_pass *pass, report_style style);

#endif
