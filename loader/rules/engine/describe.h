/* From a finding's cases to what a reader is shown. */
#ifndef RULES_ENGINE_DESCRIBE_H
#define RULES_ENGINE_DESCRIBE_H

#include "rules/rule.h"

/* Lists its files, symbols and chains, and has its rule put it into words. `avoid` may stay NULL.
 */
void describe_finding(rules_pass *pass, rule_finding *finding);

#endif
