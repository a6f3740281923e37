/* Finds the library that should have defined a missing symbol, and why it does not. */
#ifndef RULES_EVIDENCE_PROVIDER_H
#define RULES_EVIDENCE_PROVIDER_H

#include "rules/rule.h"

/* Adds what can be told of the case's symbol to its finding: a better copy that lost, the name
 * under another ABI, or else the library that was expected to have it. May set `avoid` and `fix`.
 */
void provider_explain(rules_pass *pass, rule_finding *finding, const rule_case *the_case);

/* Returns the linked library that most likely had an unresolved name when the file was linked, or
 * NULL if nothing tells. */
const ldso_object *provider_that_lost(rules_pass *pass, const rule_binding *binding);

#endif
