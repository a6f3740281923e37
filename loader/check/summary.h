/* Makes the report of --check: what was checked, on which assumptions, and what was found. */
#ifndef CHECK_SUMMARY_H
#define CHECK_SUMMARY_H

#include "check/verdict.h"
#include "report/report.h"

/* The report has one heading and one part for each target, in their order. */
report summary_make(const check_targets *checked, const check_verdict *verdict);

#endif
