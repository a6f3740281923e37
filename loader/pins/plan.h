/* Which pins would cure a finding, or why none can or should. */
#ifndef PINS_PLAN_H
#define PINS_PLAN_H

#include "baseline/baseline.h"
#include "pins/wish.h"

typedef struct pins_plan {
    pins_wishes wishes;
    const char *obstacle; /* why some of the finding gets no pin; NULL if pins cure it all */
} pins_plan;

/* For an error or a warning. What the baseline accepts gets no pin, and is no obstacle. */
pins_plan pins_plan_for(rules_pass *pass, const rule_finding *finding, const baseline *accepted);

/* Words to follow the finding's `avoid`; NULL unless pins cure all of it. */
const char *pins_offer(rules_pass *pass, const rule_finding *finding);

#endif
