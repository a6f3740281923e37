/* Files that dlopen cannot map: damaged, foreign, missing, or lacking a version. */
#ifndef RULES_UNLOADABLE_H
#define RULES_UNLOADABLE_H

#include "rules/rule.h"

/* Returns the fault as one line. Its kind must not be LDSO_RIVAL. */
const char *unloadable_text(arena *memory, const ldso_fault *fault);

/* Explains a finding whose cases all have a fault with one defect. */
void unloadable_explain_defect(rules_pass *pass, rule_finding *finding, const rule_case *first);

#endif
