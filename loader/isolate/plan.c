#include "isolate/plan.h"

#include "isolate/group.h"
#include "isolate/proxy.h"
#include "process/runtime.h"
#include "rules/hook_conflict.h"

typedef struct planner {
    arena *memory;
    self_model *self;
    const char *path;
    const isolate_policy *policy;
} planner;

static void judge(const planner *state, load_plan *plan, process *whole, process_plugin *plugin)
{
    if (!plugin)
        return;
    concerns_add(&plan->found, whole, plugin, state->path);
    plan->powers = vigil_powers_of(&plugin->load->scope);
}

static load_plan plan_local(const planner *state)
{
    load_plan plan = {.isolation = MCALOAD_ISOLATION_LOCAL};
    self_widen_for_file(state->self, state->path);
    link_space *space = self_main(state->self);
    if (!space)
        return plan;
    process whole = self_describe(state->self, space, MCALOAD_MODE_LOCAL);
    process_plugin *plugin = self_predict(state->self, &whole, state->path);
    judge(state, &plan, &whole, plugin);
    plan.is_loaded = plugin && plugin->observed;
    return plan;
}

/* Opened by itself, a library has only its own dependencies in scope. So each one that is captured
 * goes into `next`, ahead of the file that brought it. */
static bool add_step(const planner *state, load_plan *plan, process *whole, const char *path,
                     string_vec *next)
{
    process_plugin *plugin = self_predict(state->self, whole, path);
    if (!plugin)
        return false;
    const size_t known = plan->found.count;
    judge(state, plan, whole, plugin);
    for (size_t i = known; i < plan->found.count; i++) {
        const concern *one = &plan->found.items[i];
        if (one->broken->loading.remedy == REMEDY_DEPENDENCY_FIRST && one->referrer &&
            one->referrer != plugin->load->root && !is_among(one->referrer->path, next))
            VEC_PUSH(state->memory, next, one->referrer->path);
    }
    link_commit(plugin->load, false);
    return !state->memory->failed;
}

static load_plan plan_dependency_first(const planner *state)
{
    string_vec first = {0};
    for (;;) {
        load_plan plan = {.isolation = MCALOAD_ISOLATION_DEPENDENCY_FIRST, .first = first};
        first = (string_vec){0};
        link_space *space = self_copy_main(state->self);
        if (!space)
            return plan;
        process whole = self_describe(state->self, space, MCALOAD_MODE_LOCAL);
        bool modelled = true;
        for (size_t i = 0; modelled && i < plan.first.count; i++) {
            modelled = add_step(state, &plan, &whole, plan.first.items[i], &first);
            if (!is_among(plan.first.items[i], &first))
                VEC_PUSH(state->memory, &first, plan.first.items[i]);
        }
        if (!modelled || !add_step(state, &plan, &whole, state->path, &first) ||
            first.count <= plan.first.count)
            return plan;
    }
}

/* A loaded library that calls into a sibling would do so from a namespace too, if it were shared.
 */
static void keep_captives_apart(const process *whole, const concerns *found, link_scope *apart)
{
    VEC_EACH(one, found) {
        const link_object *library = one->weight >= WEIGHT_ERROR ? one->referrer : NULL;
        link_object *original =
            library && library->resident
                ? map_get(&whole->host->by_file, &library->file, sizeof library->file)
                : NULL;
        if (original && !link_scope_member(apart, original->file))
            VEC_PUSH(whole->memory, apart, original);
    }
}

static void find_shared_libraries(const planner *state)
{
    proxy_load_c_library();
    census_wish wish = {0};
    const runtime_part *part;
    for (size_t i = 0; (part = runtime_c_part_at(i)); i++)
        VEC_PUSH(state->memory, &wish.libraries, part->soname);
    for (const char *const *name = state->policy->shared_libraries; name && *name; name++)
        VEC_PUSH(state->memory, &wish.libraries, *name);
    self_widen(state->self, &wish);
}

static bool links_into(const link_load *load, const namespace_content *home)
{
    for (size_t i = 0; home && load->root && i < home->objects.count; i++)
        if (link_closure_has(load->space->world, load->root, home->objects.items[i]->file))
            return true;
    return false;
}

/* `home` is NULL for a new namespace. */
static load_plan plan_in(const planner *state, const namespace_content *home, bool own_copies)
{
    load_plan plan = {.isolation = MCALOAD_ISOLATION_NAMESPACE};
    if (state->memory->failed)
        return plan;
    find_shared_libraries(state);
    namespace_request request = {.path = state->path,
                                 .wanted = state->policy->shared_libraries,
                                 .own_copies = own_copies,
                                 .home = home};
    size_t before;
    do {
        before = request.apart.count;
        plan.found = (concerns){0};
        process whole;
        process_plugin *plugin =
            self_predict_namespace(state->self, &whole, &request, &plan.shares);
        if (!plugin)
            return plan;
        judge(state, &plan, &whole, plugin);
        plan.joins_owner = state->policy->owner && links_into(plugin->load, home);
        keep_captives_apart(&whole, &plan.found, &request.apart);
    } while (request.apart.count > before);
    return plan;
}

static load_plan plan_namespace(const planner *state, bool own_copies)
{
    const char *group = state->policy->group;
    if (group)
        self_enter(state->self, group_find(group), NULL);
    return plan_in(state, group ? &state->self->home : NULL, own_copies);
}

static rule_weight weight_of(const load_plan *plan)
{
    const concern *worst = concerns_worst(&plan->found, WEIGHT_AVOID);
    return worst ? worst->weight : WEIGHT_NOTE;
}

static bool may_cure_by_order(const load_plan *plan)
{
    VEC_EACH(one, &plan->found)
        if (one->broken->loading.remedy == REMEDY_DEPENDENCY_FIRST && one->weight >= WEIGHT_AVOID)
            return !plan->is_loaded;
    return false;
}

/* The advice is tried first, since a second copy of a library can do harm of its own. */
static const char *offer_own_copy(const planner *state)
{
    const isolate_policy *policy = state->policy;
    if (policy->isolation == WISH_NAMESPACE)
        return policy->group ? text_format(state->memory,
                                           "build the group against one copy, or set %s_group to "
                                           "nothing",
                                           policy->parameter)
                             : "build everything against one copy";
    const load_plan apart = plan_namespace(state, true);
    VEC_EACH(one, &apart.found)
        if (one->broken == &rule_hook_conflict)
            return text_format(state->memory,
                               "its own copy would not do, since %s; use one copy for the whole "
                               "process, through LD_LIBRARY_PATH or by rebuilding",
                               concern_tell(state->memory, one));
    return text_format(state->memory, "%s=namespace gives it its own copy", policy->parameter);
}

static const char *way_out(const planner *state, const rule *broken)
{
    const isolate_policy *policy = state->policy;
    switch (broken->loading.remedy) {
    case REMEDY_OWN_COPY:
        return offer_own_copy(state);
    case REMEDY_DEPENDENCY_FIRST:
    case REMEDY_NAMESPACE:
        return policy->isolation == WISH_AUTO
                   ? "hide or rename the symbol, or accept this with mcaload_verify=warn"
                   : text_format(state->memory, "try %s=auto, or hide the symbol",
                                 policy->parameter);
    case REMEDY_LOCAL:
        return text_format(state->memory, "try %s=local", policy->parameter);
    case REMEDY_NONE:
        break;
    }
    return broken->loading.cure;
}

/* `last` is the namespace's plan, if that was tried after this one. */
static load_plan conclude(const planner *state, load_plan plan, const load_plan *last)
{
    arena *memory = state->memory;
    const concern *worst = concerns_worst(&plan.found, WEIGHT_ERROR);
    if (!worst)
        return plan;
    text line = {.memory = memory};
    text_add(&line, "%s", concern_tell(memory, worst));
    const concern *also = last ? concerns_worst(&last->found, WEIGHT_ERROR) : NULL;
    if (also && !text_equal(also->text, worst->text))
        text_add(&line, "; a namespace would not do, since %s", concern_tell(memory, also));
    const char *cure = way_out(state, worst->broken);
    if (cure)
        text_add(&line, "; %s", cure);
    plan.refusal = text_string(&line);
    plan.reason = text_format(memory, "mcaload_verify overruled: %s", concern_tell(memory, worst));
    return plan;
}

static load_plan plan_auto(const planner *state)
{
    arena *memory = state->memory;
    load_plan best = plan_local(state);
    const concern *obstacle = concerns_worst(&best.found, WEIGHT_AVOID);
    best.reason = "nothing captures its references";
    if (!obstacle || obstacle->weight == WEIGHT_FATAL)
        return conclude(state, best, NULL);

    const char *why = concern_tell(memory, obstacle);
    best.reason = text_format(memory, "no other way does better, though %s", why);
    if (may_cure_by_order(&best)) {
        load_plan second = plan_dependency_first(state);
        second.reason = text_format(memory, "otherwise %s", why);
        if (second.first.count && weight_of(&second) < weight_of(&best))
            best = second;
        if (weight_of(&best) < WEIGHT_AVOID)
            return best;
    }
    load_plan third = plan_namespace(state, false);
    third.reason = text_format(memory, "otherwise %s", why);
    if (weight_of(&third) >= weight_of(&best))
        return conclude(state, best, &third);
    load_plan *fallback = weight_of(&best) < WEIGHT_ERROR ? ARENA_NEW(memory, load_plan) : NULL;
    if (fallback)
        *fallback = best;
    third.fallback = fallback;
    return third;
}

load_plan plan_choose(self_model *self, const char *path, const isolate_policy *policy)
{
    const planner state = {self->world.memory, self, path, policy};
    if (policy->owner && policy->owner->space.root) {
        self_enter(self, policy->owner->space.root, policy->owner->founders);
        load_plan beside = plan_in(&state, &self->home, false);
        beside.reason = "it links what is in its opener's namespace";
        if (beside.joins_owner)
            return conclude(&state, beside, NULL);
    }
    /* Its interposers are the program's choice, and a second copy would have none of its state. */
    if (policy->may_be_loaded && self_started_with(self, path))
        return (load_plan){.isolation = MCALOAD_ISOLATION_LOCAL,
                           .reason = "the process started with it",
                           .is_loaded = true,
                           .is_hosts = true};
    if (policy->isolation == WISH_AUTO)
        return plan_auto(&state);
    const bool local = policy->isolation == WISH_LOCAL;
    load_plan plan = local ? plan_local(&state) : plan_namespace(&state, true);
    plan.reason = text_format(state.memory, "%s says %s",
                              policy->from_manifest ? "its manifest" : "the isolation parameter",
                              local ? "local" : "namespace");
    return conclude(&state, plan, NULL);
}
