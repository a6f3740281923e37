/* Captures: a reference lands in one definition where another was meant. */
#ifndef RULES_CAPTURE_H
#define RULES_CAPTURE_H

#include "rules/rule.h"

/* For a binding that some order of loading would make, or some other mode. Its facts name the
 * sibling, if one is the cause. Records any capture, and tells whether no other
 * definition could be worse. */
bool capture_try(rules_pass *pass, const rule_binding *binding);

/* Whether the case is a capture of code which its author did not count on, and which holds no state
 * that the two files are meant to share. */
bool capture_is_stateless(const rule *broken, const rule_case *the_case);

/* Whether it may be one variable that both files define on purpose, as a header's tentative
 * definition does. A namespace would make it two. */
bool capture_may_be_shared(const rule *broken, const rule_case *the_case);

#endif
