/* The head of a --check report: what was checked, and on which assumptions. */
#ifndef CLI_CHECK_ASSUMED_H
#define CLI_CHECK_ASSUMED_H

#include "hosts/target.h"
#include "rules/rule.h"

/* Appends the first line, and the rows about the host and the files that were left out. */
void assumed_render(text *out, const check_target *target, rules_pass *pass, bool one_of_several);

#endif
