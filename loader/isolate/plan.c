#include "isolate/plan.h"

#include "live/widen.h"

static bool may_cure_by_order(const load_plan *plan)
{
    VEC_EACH(finding, &plan->found)
        if (finding->rule->loading.remedy == REMEDY_DEPENDENCY_FIRST &&
            finding->weight >= WEIGHT_ERROR)
            return !plan->is_loaded;
    return false;
}

/* Predicts a namespace before advising one, since a second copy of a library can do harm too. */
static const char *offer_own_copy(const planner *state)
{
    const isolate_policy *policy = state->policy;
    if (policy->isolation == REQUEST_NAMESPACE)
        return policy->group ? text_format(state->memory,
                                           "build the group against one copy, or set %s_group to "
                                           "nothing",
                                           policy->parameter)
                             : "build everything against one copy";
    const load_plan apart = way_namespace(state);
    VEC_EACH(finding, &apart.found)
        if (finding->rule->loading.about_hooks)
            return text_format(state->memory,
                               "its own copy would not do, since %s; use one copy for the whole "
                               "process, through LD_LIBRARY_PATH or by rebuilding",
                               load_finding_text(state->memory, finding));
    return text_format(state->memory, "%s=namespace gives it its own copy", policy->parameter);
}

static const char *way_out(const planner *state, const rule *row)
{
    const isolate_policy *policy = state->policy;
    switch (row->loading.remedy) {
    case REMEDY_OWN_COPY:
        return offer_own_copy(state);
    case REMEDY_DEPENDENCY_FIRST:
    case REMEDY_NAMESPACE:
        return policy->isolation == REQUEST_AUTO
                   ? "hide or rename the symbol, or accept this with mcaload_verify=warn"
                   : text_format(state->memory, "try %s=auto, or hide the symbol",
                                 policy->parameter);
    case REMEDY_LOCAL:
        return text_format(state->memory, "try %s=local", policy->parameter);
    case REMEDY_NONE:
        break;
    }
    return row->loading.cure;
}

/* Returns why a way that `auto` tried is no cure, or NULL if it fails with the same finding. */
static const load_finding *find_obstacle(const load_plan *tried, const load_finding *error)
{
    const load_finding *obstacle = load_findings_worst(&tried->found, WEIGHT_ERROR);
    return obstacle && !text_equal(obstacle->text, error->text) ? obstacle : NULL;
}

/* Words the plan's refusal, if it has an error. `obstacles` says why other ways would not do. */
static load_plan conclude(const planner *state, load_plan plan, const char *obstacles)
{
    arena *memory = state->memory;
    const load_finding *worst = load_findings_worst(&plan.found, WEIGHT_ERROR);
    if (!worst)
        return plan;
    const char *error = load_finding_text(memory, worst), *cure = way_out(state, worst->rule);
    plan.refusal =
        text_format(memory, "%s%s%s%s", error, obstacles, cure ? "; " : "", cure ? cure : "");
    plan.reason = text_format(memory, "mcaload_verify overruled: %s", error);
    return plan;
}

/* A namespace that is asked for may make a second copy of things, where `auto` may not. */
static bool works_if_asked(const planner *state)
{
    const load_plan asked = way_namespace(state);
    return !plan_has_error(&asked);
}

/* Returns the entry that has a file of the load in a namespace of its own, or NULL. `entry` becomes
 * its user, and the plan gets an error. */
static const load_entry *use_holder(const planner *state, load_plan *local, load_entry *entry)
{
    VEC_EACH(object, &local->load->added) {
        const load_entry *holder = registry_find_holder((*object)->file, entry);
        if (holder) {
            sharing_add_held(state->memory, *object, holder, &local->found);
            return holder;
        }
    }
    return NULL;
}

static load_plan plan_auto(const planner *state, load_entry *entry)
{
    arena *memory = state->memory;
    load_plan local = way_local(state);
    if (!local.load)
        return local;
    const load_entry *holder = use_holder(state, &local, entry);
    const load_finding *error = load_findings_worst(&local.found, WEIGHT_ERROR);
    local.reason = load_findings_worst(&local.found, WEIGHT_WARNING)
                       ? "it has no error, so it is loaded as dlopen would"
                       : "nothing captures its references";
    if (!error || error->weight == WEIGHT_FATAL || !local.load->root)
        return conclude(state, local, "");

    const char *reason = text_format(memory, "otherwise %s", load_finding_text(memory, error));
    const plain_dlopen plain = sharing_model_plain(local.load, &local.found);
    text obstacles = {.memory = memory};
    if (!holder && may_cure_by_order(&local)) {
        load_plan ordered = way_dependency_first(state, &plain);
        ordered.reason = reason;
        if (ordered.first.count && !plan_has_error(&ordered))
            return ordered;
        const load_finding *obstacle = find_obstacle(&ordered, error);
        if (obstacle)
            text_add(&obstacles, "; opening its libraries first would not do, since %s",
                     obstacle->text);
    }
    load_plan apart = way_least_namespace(state, &plain, holder);
    apart.reason = reason;
    if (!plan_has_error(&apart))
        return apart;
    const load_finding *obstacle = find_obstacle(&apart, error);
    if (obstacle)
        text_add(&obstacles, "; a namespace would not do, since %s",
                 load_finding_text(memory, obstacle));
    if (obstacle && obstacle->rule->loading.remedy == REMEDY_LOCAL && works_if_asked(state))
        text_add(&obstacles, " (if that does not matter, set %s=namespace)",
                 state->policy->parameter);
    return conclude(state, local, text_string(&obstacles));
}

load_plan plan_choose(self_model *self, load_entry *entry, const isolate_policy *policy)
{
    const planner state = {self->world.memory, self, entry->path, policy};
    /* Where `auto` made the owner's namespace, it also decides who joins it. */
    if (policy->owner && policy->owner->space.root &&
        (!policy->owner->exclusive.count || policy->isolation != REQUEST_AUTO)) {
        load_plan beside = way_beside_owner(&state);
        beside.reason = "it links what is in its opener's namespace";
        if (beside.home)
            return conclude(&state, beside, "");
    }
    /* A library that the process started with is left alone: its interposers are the program's
     * choice, and a second copy would have none of its state. */
    if (policy->no_manifest && self_started_with(self, state.path))
        return (load_plan){.isolation = MCALOAD_ISOLATION_LOCAL,
                           .reason = "the process started with it",
                           .is_loaded = true,
                           .is_hosts = true};
    if (policy->isolation == REQUEST_AUTO)
        return plan_auto(&state, entry);
    const bool local = policy->isolation == REQUEST_LOCAL;
    load_plan plan = local ? way_local(&state) : way_namespace(&state);
    plan.reason = text_format(state.memory, "%s says %s",
                              policy->from_manifest ? "its manifest" : "the isolation parameter",
                              local ? "local" : "namespace");
    return conclude(&state, plan, "");
}
