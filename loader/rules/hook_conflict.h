/* Two libraries that would both hook a function of the C library. The second takes the hook, and
 * the first goes on trusting memory that has been unmapped. */
#ifndef RULES_HOOK_CONFLICT_H
#define RULES_HOOK_CONFLICT_H

#include "rules/rule.h"

extern const rule rule_hook_conflict;

#endif
