/* Two builds of one runtime in one process. */
#ifndef RULES_DUPLICATE_H
#define RULES_DUPLICATE_H

#include "rules/rule.h"

/* For a capture between two such files: softens its verdict if one can serve the other's users.
 * True if this rule has taken the case over. */
bool duplicate_takes(rules_pass *pass, rule_case *the_case);

/* Whether two files export much the same interface. `known` says if it is a runtime known by name.
 */
bool duplicate_are_related(rules_pass *pass, const ldso_object *a, const ldso_object *b,
                           bool *known);

#endif
