/* The check before loading: each way to load a component is a plan that the model judges. */
#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include "runtime/assess.h"
#include "runtime/sharing.h"

typedef struct load_plan {
    mcaload_isolation isolation;
    const char *reason;
    string_vec first;        /* dependencies to open by themselves, in order */
    shared_libraries shared; /* with a namespace */
    assessment found;
    const char *refusal; /* NULL unless it has an error: why, and the way out */
    /* If a namespace only avoids a warning: the plan for when none can be had. */
    const struct load_plan *fallback;
} load_plan;

/* The first plan that the request allows and that has no error, or else the least bad. It may
 * refresh the model. Test the arena's `failed` and the world's `trouble` before trusting it. */
load_plan plan_choose(live_model *model, const load_request *request);

#endif
