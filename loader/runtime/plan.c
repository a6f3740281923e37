#include "runtime/plan.h"

#include "config/spelling.h"
#include "runtime/proxy.h"
#include "runtime/verify.h"

static load_plan new_plan(live_model *model, const load_request *request,
                          mcaload_isolation isolation)
{
    return (load_plan){.isolation = isolation,
                       .found = {.model = model,
                                 .component = request->path,
                                 .in_namespace = isolation == MCALOAD_ISOLATION_NAMESPACE}};
}

static load_plan plan_local(live_model *model, const load_request *request)
{
    load_plan plan = new_plan(model, request, MCALOAD_ISOLATION_LOCAL);
    link_load *load = link_open(model->main, request->path);
    if (load && load->root && load->root->resident)
        verify_found_loaded(&plan.found, load);
    else if (load)
        assess_load(&plan.found, load);
    return plan;
}

/* Opened by itself, a library has only its own dependencies in scope. So each one that is captured
 * goes into `next`, ahead of the file that brought it. */
static bool model_step(load_plan *plan, link_space *space, const char *path, string_vec *next)
{
    const size_t known = plan->found.concerns.count;
    link_load *load = link_open(space, path);
    if (!load)
        return false;
    assess_load(&plan->found, load);
    for (size_t i = known; i < plan->found.concerns.count; i++) {
        const concern *one = &plan->found.concerns.items[i];
        if (one->rule == RULE_TREE_CAPTURE && one->referrer != load->root &&
            !is_among(one->referrer->path, next))
            VEC_PUSH(space->world->memory, next, one->referrer->path);
    }
    link_commit(load, false);
    return !space->world->memory->failed;
}

static load_plan plan_dependency_first(live_model *model, const load_request *request)
{
    string_vec first = {0};
    for (;;) {
        load_plan plan = new_plan(model, request, MCALOAD_ISOLATION_DEPENDENCY_FIRST);
        plan.first = first;
        first = (string_vec){0};
        link_space *space = model_space(model);
        bool modelled = space != NULL;
        for (size_t i = 0; modelled && i < plan.first.count; i++) {
            modelled = model_step(&plan, space, plan.first.items[i], &first);
            if (!is_among(plan.first.items[i], &first))
                VEC_PUSH(model->world.memory, &first, plan.first.items[i]);
        }
        if (!modelled || !model_step(&plan, space, request->path, &first) ||
            first.count <= plan.first.count)
            return plan;
    }
}

static load_plan plan_namespace(live_model *model, const load_request *request)
{
    load_plan plan = new_plan(model, request, MCALOAD_ISOLATION_NAMESPACE);
    if (model->world.memory->failed)
        return plan;
    proxy_load_c_library();
    link_load *load = model_refresh(model) ? sharing_plan(model, request, &plan.shared) : NULL;
    if (load)
        assess_load(&plan.found, load);
    return plan;
}

static concern_weight weight_of(const load_plan *plan)
{
    const concern *worst = assessment_worst(&plan->found, WEIGHT_AVOID);
    return worst ? worst->weight : WEIGHT_NOTE;
}

static bool has_rule(const load_plan *plan, check_rule rule)
{
    VEC_EACH(one, &plan->found.concerns)
        if (one->rule == rule)
            return true;
    return false;
}

static const char *way_out(arena *memory, const load_request *request, const concern *worst)
{
    const char *parameter =
        text_format(memory, "%s_%s_isolation", request->framework, request->name);
    switch (worst->rule) {
    case RULE_SONAME_CONFLICT:
        return request->isolation == WISH_NAMESPACE
                   ? "build everything against one copy"
                   : text_format(memory, "%s=namespace gives it its own copy", parameter);
    case RULE_HOST_CAPTURE:
    case RULE_SIBLING_CAPTURE:
    case RULE_TREE_CAPTURE:
        return request->isolation == WISH_AUTO
                   ? "hide or rename the symbol, or accept this with mcaload_verify=warn"
                   : text_format(memory, "try %s=auto, or hide the symbol", parameter);
    case RULE_MISSING_LIBRARY:
        return "install it, or add its directory to LD_LIBRARY_PATH";
    case RULE_MISSING_VERSION:
        return "install a newer library, or build against this one";
    case RULE_UNDEFINED_SYMBOL:
    case RULE_NEEDS_SIBLING:
    case RULE_OLD_VERSION:
        return "link it with the library that defines the symbol";
    case RULE_NONE:
        return text_format(memory, "try %s=local", parameter);
    default:
        return NULL;
    }
}

/* `last` is the namespace's plan, if that was tried after this one. */
static load_plan conclude(load_plan plan, const load_request *request, const load_plan *last)
{
    arena *memory = plan.found.model->world.memory;
    const concern *worst = assessment_worst(&plan.found, WEIGHT_ERROR);
    if (!worst)
        return plan;
    text line = {.memory = memory};
    text_add(&line, "%s", concern_text(memory, worst));
    const concern *also = last ? assessment_worst(&last->found, WEIGHT_ERROR) : NULL;
    if (also && !text_equal(also->text, worst->text))
        text_add(&line, "; a namespace would not do, since %s", concern_text(memory, also));
    const char *cure = way_out(memory, request, worst);
    if (cure)
        text_add(&line, "; %s", cure);
    plan.refusal = text_string(&line);
    plan.reason = text_format(memory, "mcaload_verify overruled: %s", concern_text(memory, worst));
    return plan;
}

static load_plan plan_auto(live_model *model, const load_request *request)
{
    arena *memory = model->world.memory;
    load_plan best = plan_local(model, request);
    const concern *obstacle = assessment_worst(&best.found, WEIGHT_AVOID);
    best.reason = "nothing captures its references";
    if (!obstacle || obstacle->weight == WEIGHT_FATAL)
        return conclude(best, request, NULL);

    const char *why = concern_text(memory, obstacle);
    best.reason = text_format(memory, "no other way does better, though %s", why);
    if (has_rule(&best, RULE_TREE_CAPTURE)) {
        load_plan second = plan_dependency_first(model, request);
        second.reason = text_format(memory, "otherwise %s", why);
        if (second.first.count && weight_of(&second) < weight_of(&best))
            best = second;
        if (weight_of(&best) < WEIGHT_AVOID)
            return best;
    }
    load_plan third = plan_namespace(model, request);
    third.reason = text_format(memory, "otherwise %s", why);
    if (weight_of(&third) >= weight_of(&best))
        return conclude(best, request, &third);
    load_plan *fallback = weight_of(&best) < WEIGHT_ERROR ? ARENA_NEW(memory, load_plan) : NULL;
    if (fallback)
        *fallback = best;
    third.fallback = fallback;
    return third;
}

load_plan plan_choose(live_model *model, const load_request *request)
{
    if (request->isolation == WISH_AUTO)
        return plan_auto(model, request);
    const bool local = request->isolation == WISH_LOCAL;
    load_plan plan = local ? plan_local(model, request) : plan_namespace(model, request);
    plan.reason =
        local ? "the isolation parameter says local" : "the isolation parameter says namespace";
    return conclude(plan, request, NULL);
}
