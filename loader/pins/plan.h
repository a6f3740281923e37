/* Which pins would cure a finding, or why none can or should. */
#ifndef PINS_PLAN_H
#define PINS_PLAN_H

#include "baseline/baseline.h"
#include "pins/compose.h"

typedef VEC(planned_pin) planned_pins;

typedef struct pins_plan {
    planned_pins pins;
    const char *obstacle; /* why some of the finding gets no pin; NULL if pins cure it all */
} pins_plan;

/* Plans pins for an error or a warning. What the baseline accepts gets none, and is no obstacle. */
pins_plan pins_plan_for(rules_pass *pass, const rule_finding *finding, const baseline *accepted);

/* Returns every pin that could be applied for the finding, whether or not it is known to be safe.
 */
planned_pins pins_plan_to_try(rules_pass *pass, const rule_finding *finding);

/* Returns words to follow the finding's `avoid`, or NULL unless pins cure all of it. */
const char *pins_offer(rules_pass *pass, const rule_finding *finding);

#endif
