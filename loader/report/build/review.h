/* Compares findings with the baseline, and puts those that remain into words. */
#ifndef REPORT_BUILD_REVIEW_H
#define REPORT_BUILD_REVIEW_H

#include "baseline/baseline.h"

typedef struct review_style {
    bool strict; /* warnings fail too */
    bool verbose, demangle, probed;
    const baseline *accepted;
    const char *baseline_path; /* may be NULL */
} review_style;

static inline bool review_fails(const review_style *style, const rule_finding *finding)
{
    return finding->severity >= (style->strict ? MCALOAD_SEVERITY_WARNING : MCALOAD_SEVERITY_ERROR);
}

/* Returns false if the baseline accepts the finding. Otherwise gives it its words, though `avoid`
 * stays NULL where the rule leaves that to the caller. */
bool review_finding(rules_pass *pass, const review_style *style, rule_finding *finding);

#endif
