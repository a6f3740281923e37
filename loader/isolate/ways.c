#include "isolate/ways.h"

#include "isolate/group.h"
#include "isolate/proxy.h"
#include "live/plugin.h"
#include "live/widen.h"
#include "model/known.h"
#include "model/runtime.h"

static void judge(const planner *state, load_plan *plan, process *model, process_plugin *plugin)
{
    load_findings_add(&plan->found, model, plugin,
                      (load_subject){.path = state->path,
                                     .no_manifest = state->policy->no_manifest,
                                     .tree_was_judged = plugin->observed,
                                     .is_brief = !state->self->is_thorough});
    plan->effects = monitor_effects_of(&plugin->load->scope);
}

static load_plan predict_local(const planner *state)
{
    load_plan plan = {.isolation = MCALOAD_ISOLATION_LOCAL};
    self_widen_for_file(state->self, state->path);
    process model;
    if (!self_describe(state->self, self_main(state->self), MCALOAD_MODE_LOCAL, &model))
        return plan;
    process_plugin *plugin = self_predict(state->self, &model, state->path);
    if (!plugin)
        return plan;
    judge(state, &plan, &model, plugin);
    plan.load = plugin->load;
    plan.is_loaded = plugin->observed;
    const ldso_object *root = plugin->load->root;
    plan.lazy = state->policy->no_manifest && root && known_family(&root->file->elf);
    return plan;
}

/* Few loads have an error, so what it takes to explain and cure one is left for a second pass. */
load_plan way_local(const planner *state)
{
    const load_plan plan = predict_local(state);
    if (!plan_has_error(&plan))
        return plan;
    self_be_thorough(state->self);
    return predict_local(state);
}

/* Predicts one dlopen in a copy of the main namespace. NULL if memory ran out. */
static ldso_load *try_step(const planner *state, const plain_dlopen *plain, load_plan *plan,
                           process *model, const char *path)
{
    process_plugin *plugin = self_predict(state->self, model, path);
    if (!plugin)
        return NULL;
    judge(state, plan, model, plugin);
    sharing_check_bindings(plain, model, plugin->load, &plan->found);
    return state->memory->failed ? NULL : plugin->load;
}

/* Opened by itself, a library has only its own dependencies in scope. So each one that is captured,
 * or is bound otherwise than under dlopen, goes into `next`, ahead of the file that brought it. */
static bool add_step(const planner *state, const plain_dlopen *plain, load_plan *plan,
                     process *model, const char *path, string_vec *next)
{
    const size_t old_count = plan->found.count;
    ldso_load *load = try_step(state, plain, plan, model, path);
    if (!load)
        return false;
    for (size_t i = old_count; i < plan->found.count; i++) {
        const load_finding *finding = &plan->found.items[i];
        const bool may_cure = finding->rule->loading.remedy == REMEDY_DEPENDENCY_FIRST ||
                              finding->rule->loading.remedy == REMEDY_LOCAL;
        if (may_cure && finding->weight >= WEIGHT_ERROR && finding->referrer &&
            finding->referrer != load->root && !is_among(finding->referrer->path, next))
            VEC_PUSH(state->memory, next, finding->referrer->path);
    }
    ldso_commit(load, false);
    return !state->memory->failed;
}

load_plan way_dependency_first(const planner *state, const plain_dlopen *plain)
{
    string_vec first = {0};
    for (;;) {
        load_plan plan = {.isolation = MCALOAD_ISOLATION_DEPENDENCY_FIRST, .first = first};
        first = (string_vec){0};
        process model;
        bool modelled =
            self_describe(state->self, self_copy_main(state->self), MCALOAD_MODE_LOCAL, &model);
        for (size_t i = 0; modelled && i < plan.first.count; i++) {
            modelled = add_step(state, plain, &plan, &model, plan.first.items[i], &first);
            if (!is_among(plan.first.items[i], &first))
                VEC_PUSH(state->memory, &first, plan.first.items[i]);
        }
        if (!modelled || !add_step(state, plain, &plan, &model, state->path, &first) ||
            first.count <= plan.first.count)
            return plan;
    }
}

/* Adds to `apart` each loaded library that calls into a sibling: shared with a namespace, it would
 * still do so. */
static void keep_captured_apart(const process *model, const load_findings *found, ldso_scope *apart)
{
    VEC_EACH(finding, found) {
        const ldso_object *library = finding->weight >= WEIGHT_ERROR ? finding->referrer : NULL;
        ldso_object *original =
            library && library->resident
                ? map_get(&model->host->by_file, &library->file, sizeof library->file)
                : NULL;
        if (live_of(original) && !ldso_scope_member(apart, original->file))
            VEC_PUSH(model->memory, apart, original);
    }
}

static void find_shared_libraries(const planner *state)
{
    if (state->memory->failed)
        return;
    self_be_thorough(state->self);
    proxy_load_c_library();
    scan_filter filter = {0};
    const runtime_part *part;
    for (size_t i = 0; (part = runtime_c_part_at(i)); i++)
        VEC_PUSH(state->memory, &filter.libraries, part->soname);
    for (const char *const *name = state->policy->shared_libraries; name && *name; name++)
        VEC_PUSH(state->memory, &filter.libraries, *name);
    self_widen(state->self, &filter);
}

/* Fills in the plan and the model, and returns the predicted load. NULL if memory ran out. */
static ldso_load *predict_namespace(const planner *state, namespace_request request, process *model,
                                    load_plan *plan)
{
    *plan = (load_plan){.isolation = MCALOAD_ISOLATION_NAMESPACE, .first = request.first};
    request.path = state->path;
    for (size_t before = 0; !state->memory->failed; before = request.apart.count) {
        plan->found = (load_findings){0};
        process_plugin *plugin =
            self_predict_namespace(state->self, model, &request, &plan->shares);
        if (!plugin)
            break;
        judge(state, plan, model, plugin);
        keep_captured_apart(model, &plan->found, &request.apart);
        if (request.apart.count == before)
            return plugin->load;
    }
    return NULL;
}

/* Returns what the namespace to join holds, or NULL if the file is to have a new one. */
static const namespace_content *enter_home(const planner *state, const load_entry *home)
{
    const char *group = state->policy->group;
    find_shared_libraries(state);
    if (home)
        self_enter(state->self, home->space.root, home->global_shares);
    else if (group)
        self_enter(state->self, group_find(group), NULL);
    return home || group ? &state->self->home : NULL;
}

load_plan way_namespace(const planner *state)
{
    const namespace_request request = {.wanted = state->policy->shared_libraries,
                                       .own_copies = true,
                                       .home = enter_home(state, NULL)};
    process model;
    load_plan plan;
    predict_namespace(state, request, &model, &plan);
    return plan;
}

load_plan way_beside_owner(const planner *state)
{
    const namespace_request request = {.wanted = state->policy->shared_libraries,
                                       .home = enter_home(state, state->policy->owner)};
    process model;
    load_plan plan;
    const ldso_load *load = predict_namespace(state, request, &model, &plan);
    for (size_t i = 0; load && load->root && request.home && i < request.home->objects.count; i++)
        if (ldso_closure_has(model.world, load->root, request.home->objects.items[i]->file))
            plan.home = state->policy->owner;
    return plan;
}

static bool links_any(ldso_world *world, ldso_object *object, const ldso_scope *libraries)
{
    VEC_EACH(other, libraries)
        if (ldso_closure_has(world, object, (*other)->file))
            return true;
    return false;
}

static bool is_in_a_namespace(const namespace_content *home, const ldso_object *object)
{
    for (size_t i = 0; home && i < home->objects.count; i++) {
        const ldso_file *file = home->objects.items[i]->file;
        if (ldso_files_alike(object->file, file) ||
            (file->elf.soname && text_equal(file->elf.soname, object->file->elf.soname)))
            return true;
    }
    return registry_find_holder(object->file, NULL) != NULL;
}

/* Returns the libraries that can be opened in the main namespace, each by itself and after those
 * that it links, with no error and no change to what they share. Later files then get the same
 * copies. One that cannot stand by itself may still come along with a library that links it. */
static string_vec choose_outside(const planner *state, const plain_dlopen *plain,
                                 const ldso_scope *inside)
{
    string_vec outside = {0};
    ldso_space *space = self_copy_main(state->self);
    if (!space || plain->load->broken)
        return outside;
    const ldso_scope order = ldso_relocation_order(plain->load);
    VEC_EACH(library, &order) {
        const runtime_part *part = runtime_c_part_of(&(*library)->file->elf);
        if (live_of(*library) || (part && part->entwined) ||
            links_any(space->world, *library, inside))
            continue;
        process model;
        self_describe(state->self, space, MCALOAD_MODE_LOCAL, &model);
        load_plan step = {0};
        ldso_load *load = try_step(state, plain, &step, &model, (*library)->path);
        if (!load || plan_has_error(&step))
            continue;
        ldso_commit(load, false);
        VEC_PUSH(state->memory, &outside, (*library)->path);
    }
    return outside;
}

/* A proxy cannot offer a thread-local variable, so a library whose one is used must come inside. */
static void add_unshareable(const plain_dlopen *plain, const load_findings *found,
                            ldso_scope *inside)
{
    VEC_EACH(finding, found) {
        ldso_object *library = finding->rule->loading.remedy == REMEDY_LOCAL && finding->definer
                                   ? ldso_scope_member(&plain->load->added, finding->definer)
                                   : NULL;
        if (library && !ldso_scope_has(inside, library))
            VEC_PUSH(plain->memory, inside, library);
    }
}

static load_plan try_least_namespace(const planner *state, const plain_dlopen *plain,
                                     const namespace_content *home, bool shares_runtime)
{
    ldso_scope inside = {0};
    string_vec wanted = {0};
    for (const char *const *name = state->policy->shared_libraries; name && *name; name++)
        VEC_PUSH(state->memory, &wanted, *name);
    VEC_EACH(object, &plain->load->scope) {
        const elf_object *elf = &(*object)->file->elf;
        if (*object == plain->load->root || is_in_a_namespace(home, *object) ||
            (!shares_runtime && runtime_is_cxx_library(elf)))
            VEC_PUSH(state->memory, &inside, *object);
        else if (shares_runtime && runtime_is_cxx(elf))
            VEC_PUSH(state->memory, &wanted, elf->soname);
    }
    VEC_PUSH(state->memory, &wanted, NULL);
    process model;
    load_plan plan;
    ldso_load *load;
    size_t before;
    do {
        before = inside.count;
        const namespace_request request = {
            .wanted = wanted.items, .first = choose_outside(state, plain, &inside), .home = home};
        load = predict_namespace(state, request, &model, &plan);
        add_unshareable(plain, &plan.found, &inside);
    } while (load && inside.count > before);
    if (load && !plan_has_error(&plan))
        sharing_check_namespace(plain, &model, load, &plan.found);
    if (load && !plan_has_error(&plan))
        plan.exclusive = sharing_list_stateful(&model, load);
    return plan;
}

/* With the one C++ runtime, exceptions cross the boundary. A private one is the second choice. */
load_plan way_least_namespace(const planner *state, const plain_dlopen *plain,
                              const load_entry *home)
{
    const namespace_content *content = enter_home(state, home);
    const bool shares_runtime = sharing_allows_cxx_runtime(&plain->load->scope);
    load_plan plan = try_least_namespace(state, plain, content, shares_runtime);
    if (shares_runtime && plan_has_error(&plan)) {
        const load_plan second = try_least_namespace(state, plain, content, false);
        plan = plan_has_error(&second) ? plan : second;
    }
    plan.home = home;
    return plan;
}
