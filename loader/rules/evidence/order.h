/* Whether a plugin that uses a sibling's names may count on that sibling having come first. */
#ifndef RULES_EVIDENCE_ORDER_H
#define RULES_EVIDENCE_ORDER_H

#include "rules/rule.h"

/* Whether the host may load first a sibling that brings the case's `landed`, with RTLD_GLOBAL. If
 * so, sets the case's `sibling` to that sibling. `at_call` says that the reference is bound lazily,
 * which leaves the plugin time to open the sibling itself. */
bool order_may_be_kept(rules_pass *pass, rule_case *the_case, bool at_call);

#endif
