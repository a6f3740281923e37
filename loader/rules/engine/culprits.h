/* Which plugins a finding is about, and which of them to leave out. */
#ifndef RULES_ENGINE_CULPRITS_H
#define RULES_ENGINE_CULPRITS_H

#include "rules/rule.h"

/* Fills in the finding's plugins, siblings and culprits. */
void culprits_find(arena *memory, rule_finding *finding);

/* Marks in `left_out`, by plugin number, the further plugins that must be excluded to cure the
 * finding. Returns false if excluding plugins cannot cure it. */
bool culprits_mark(const rule_finding *finding, bool *left_out);

#endif
