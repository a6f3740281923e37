/* Two builds of one runtime in one process. */
#ifndef RULES_DUPLICATE_H
#define RULES_DUPLICATE_H

#include "rules/rule.h"

/* Offers a capture to this rule. If the two definers are builds of one library, and either can
 * serve the other's users, softens the verdict. Returns true if this rule takes the case over. */
bool duplicate_takes(rules_pass *pass, rule_case *the_case);

/* Whether two files export much the same interface. Sets `known` if both are builds of a runtime in
 * the table of known software. */
bool duplicate_are_related(rules_pass *pass, const ldso_object *a, const ldso_object *b,
                           bool *known);

#endif
