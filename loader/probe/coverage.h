/* The rows of a report that say what --probe covered. */
#ifndef PROBE_COVERAGE_H
#define PROBE_COVERAGE_H

#include "hosts/target.h"
#include "report/report.h"
#include "rules/rule.h"

void probe_add_coverage(report_rows *rows, const check_target *target, const rules_pass *pass);

#endif
