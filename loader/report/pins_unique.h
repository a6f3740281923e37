/* Pins for an STB_GNU_UNIQUE object. Files that link one another and agree on the object mean to
 * share it, so each such family keeps one of its own. */
#ifndef REPORT_PINS_UNIQUE_H
#define REPORT_PINS_UNIQUE_H

#include "report/pins_wish.h"
#include "rules/rule.h"

/* For a case of shared-unique, whose file is `holder`. Gives the obstacle, or NULL. */
const char *pins_plan_unique(rules_pass *pass, const rule_case *one, link_object *holder,
                             pins_wishes *wishes);

#endif
