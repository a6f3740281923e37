/* The rows of a report that say what --probe covered. */
#ifndef PROBE_COVERAGE_H
#define PROBE_COVERAGE_H

#include "hosts/target.h"
#include "rules/rule.h"

void probe_render(text *out, const check_target *target, const rules_pass *pass);

#endif
