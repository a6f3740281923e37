/* Captures: a reference lands in one definition where another was meant. */
#ifndef RULES_CAPTURE_H
#define RULES_CAPTURE_H

#include "rules/rule.h"

/* Judges a binding that some order or mode of loading would make; its facts name the sibling, if
 * one is the cause. Adds a case if it is a capture, and returns true if no other sibling's
 * definition could make a worse one. */
bool capture_try(rules_pass *pass, const rule_binding *binding);

/* Whether the case is a capture of code which its author did not count on, and which holds no state
 * that the two files are meant to share. */
bool capture_is_stateless(const rule *row, const rule_case *the_case);

/* Whether the case is a capture of what may be one variable that both files define on purpose, as a
 * header's tentative definition does. A namespace would make it two. */
bool capture_may_be_shared(const rule *row, const rule_case *the_case);

#endif
