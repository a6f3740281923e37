/* Pins for an STB_GNU_UNIQUE object. Files that link one another and agree on the object mean to
 * share it, so each such family keeps one of its own. */
#ifndef PINS_UNIQUE_PLAN_H
#define PINS_UNIQUE_PLAN_H

#include "pins/wish.h"
#include "rules/rule.h"

/* Adds the pins for a case whose file is `holder`. Returns the obstacle, or NULL. */
const char *pins_plan_unique(rules_pass *pass, const rule_case *the_case, ldso_object *holder,
                             pins_wishes *wishes);

#endif
