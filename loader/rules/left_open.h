/* Names that a library leaves to its users. */
#ifndef RULES_LEFT_OPEN_H
#define RULES_LEFT_OPEN_H

#include "rules/rule.h"

/* Adds a note, and returns true, if an unresolved reference is one that a user may supply. */
bool left_open_takes(rules_pass *pass, const rule_binding *binding);

#endif
