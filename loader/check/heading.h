/* The words that start a report of --check: what was checked, and on which assumptions. */
#ifndef CHECK_HEADING_H
#define CHECK_HEADING_H

#include "hosts/target.h"
#include "report/report.h"
#include "rules/rule.h"

report_heading check_heading(const check_target *target, rules_pass *pass, bool one_of_several);

#endif
