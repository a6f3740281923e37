/* Every rule. Reports list findings of one severity in this order, and detectors run in it. */
#ifndef RULES_TABLE_H
#define RULES_TABLE_H

#include "rules/rule.h"

const rule *rules_at(size_t index); /* NULL past the last */
const rule *rules_named(const char *name);

/* Returns the rule whose row claims the event. */
const rule *rules_for_event(rule_event event);

#endif
