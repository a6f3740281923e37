/* The rows of a report that say what --probe covered. */
#ifndef CLI_PROBE_TEXT_H
#define CLI_PROBE_TEXT_H

#include "check/target.h"
#include "rules/rule.h"

void probe_render(text *out, const check_target *target, const rules_pass *pass);

#endif
