/* Whether a plugin that uses a sibling's names may count on that sibling having come first. */
#ifndef RULES_EVIDENCE_ORDER_H
#define RULES_EVIDENCE_ORDER_H

#include "rules/rule.h"

/* `one->landed` is the definition. If true, `one->other` is the plugin to be loaded first. A lack
 * that bites only `at_call` leaves the plugin time to open things. */
bool order_may_be_kept(rules_pass *pass, rule_case *the_case, bool at_call);

#endif
