/* Makes one finding of those that a prefix's targets have for one cause, and says whom it hits. */
#ifndef CHECK_PREFIX_CAUSES_H
#define CHECK_PREFIX_CAUSES_H

#include "check/prefix/prefix.h"
#include "rules/rule.h"

/* Set `memory` and zero the rest. */
typedef struct cause_list {
    arena *memory;
    map by_key;
} cause_list;

/* Takes a finding of a check that has a prefix, before it has words. Returns false if an earlier
 * one has the same cause, and now stands for both. */
bool causes_add(cause_list *causes, const check_target *target, rule_finding *finding);

/* Adds a row on the finding's victims, once it has its words. */
void causes_describe(rules_pass *pass, rule_finding *finding);

#endif
