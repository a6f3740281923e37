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

/* Returns the plan for the whole process of the pass. It is made once. */
bind_plan bind_plan_of(rules_pass *pass);

#endif
