/* The table of rules. Detectors run in its order, and reports list equal severities in it. */
#ifndef RULES_TABLE_H
#define RULES_TABLE_H

#include "rules/rule.h"

const rule *rules_at(size_t index);        /* NULL past the last */
const rule *rules_named(const char *name); /* NULL if there is none */

/* Returns the rule whose row claims the event. */
const rule *rules_for_event(rule_event event);

#endif
