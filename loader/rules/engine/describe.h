/* Turns a finding's cases into what a reader is shown. */
#ifndef RULES_ENGINE_DESCRIBE_H
#define RULES_ENGINE_DESCRIBE_H

#include "rules/rule.h"

/* Lists the finding's files, symbols and chains, then calls its rule's `explain`. `avoid` may stay
 * NULL. */
void describe_finding(rules_pass *pass, rule_finding *finding);

#endif
