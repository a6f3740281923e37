/* Predicts each way to load a file, and applies the rules to it. Nothing is chosen here. */
#ifndef ISOLATE_WAYS_H
#define ISOLATE_WAYS_H

#include "isolate/monitor.h"
#include "isolate/sharing.h"

typedef struct load_plan {
    mcaload_isolation isolation;
    const char *reason;
    string_vec first;          /* libraries to open by themselves in the main namespace, in order */
    bool lazy;                 /* RTLD_LAZY, as its vendor opens a member of a family */
    namespace_shares shares;   /* with a namespace */
    const load_entry *home;    /* whose namespace it joins; may be NULL */
    file_identities exclusive; /* as in load_entry */
    file_effects effects;
    load_findings found;
    ldso_load *load;     /* of the local way; NULL if memory ran out */
    bool is_loaded;      /* somebody has loaded the file already */
    bool is_hosts;       /* it is a part of the program, so it is not judged */
    const char *refusal; /* NULL unless it has an error: why, and the way out */
} load_plan;

typedef struct planner {
    arena *memory;
    self_model *self;
    const char *path;
    const isolate_policy *policy;
} planner;

load_plan way_local(const planner *state);
load_plan way_dependency_first(const planner *state, const plain_dlopen *plain);

/* Predicts a namespace that was asked for, which holds all that is not loaded yet. */
load_plan way_namespace(const planner *state);

/* Predicts a load into the namespace of the policy's owner. The plan has no `home` if the file
 * links nothing there. */
load_plan way_beside_owner(const planner *state);

/* Predicts a namespace that nobody asked for, which holds only the files that cannot stay in the
 * main one. `home` is the entry whose namespace it must join, or NULL. */
load_plan way_least_namespace(const planner *state, const plain_dlopen *plain,
                              const load_entry *home);

static inline bool plan_has_error(const load_plan *plan)
{
    return load_findings_worst(&plan->found, WEIGHT_ERROR) != NULL;
}

#endif
