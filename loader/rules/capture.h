/* Captures: a reference lands in one definition where another was meant. */
#ifndef RULES_CAPTURE_H
#define RULES_CAPTURE_H

#include "rules/rule.h"

/* For a binding that some order of loading would make, or some other mode. Its facts name the
 * sibling, if one is the cause. Records any capture, and tells whether no other
 * definition could be worse. */
bool capture_try(rules_pass *pass, const rule_binding *binding);

#endif
