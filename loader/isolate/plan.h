/* The check before loading: each way to load a file is a plan that the rules are applied to. */
#ifndef ISOLATE_PLAN_H
#define ISOLATE_PLAN_H

#include "isolate/concern.h"
#include "isolate/vigil.h"
#include "process/self.h"

typedef struct load_plan {
    mcaload_isolation isolation;
    const char *reason;
    string_vec first;        /* dependencies to open by themselves, in order */
    namespace_shares shares; /* with a namespace */
    bool joins_owner;        /* in the namespace that the policy's owner has */
    file_powers powers;
    concerns found;
    bool is_loaded;      /* somebody has loaded the file already */
    bool is_hosts;       /* and it is a part of the program, so it is not judged */
    const char *refusal; /* NULL unless it has an error: why, and the way out */
    /* If a namespace only avoids a warning: the plan for when none can be had. */
    const struct load_plan *fallback;
} load_plan;

/* The first plan that the policy allows and that has no error, or else the least bad. Test the
 * arena's `failed` and the world's `trouble` before trusting it. */
load_plan plan_choose(self_model *self, const char *path, const isolate_policy *policy);

#endif
