/* Which plugins a finding is about, and which of them to leave out. */
#ifndef RULES_ENGINE_CULPRITS_H
#define RULES_ENGINE_CULPRITS_H

#include "rules/rule.h"

/* Fills in the finding's plugins, siblings and culprits. */
void culprits_find(arena *memory, rule_finding *finding);

/* Adds to `left_out`, by plugin number, what it takes to cure the finding besides those marked
 * already. False if leaving plugins out cannot cure it. */
bool culprits_mark(const rule_finding *finding, bool *left_out);

#endif
