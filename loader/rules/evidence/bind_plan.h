/* What else must be bound into a container. The process is modelled again with each addition, until
 * nothing more is missing that this machine can supply. */
#ifndef RULES_EVIDENCE_BIND_PLAN_H
#define RULES_EVIDENCE_BIND_PLAN_H

#include "rules/rule.h"

typedef struct bind_plan {
    string_vec binds;     /* values of --bind */
    string_vec variables; /* values of --env */
    string_vec left;      /* the faults of bound files that would remain, in words */
} bind_plan;

/* Returns the plan for all that the loads of the finding's cases lack. Each case has a plugin. */
bind_plan bind_plan_for(rules_pass *pass, const rule_finding *finding);

#endif
