#include "rules/injected.h"

#include "base/shell.h"
#include "base/words.h"
#include "ldso/system.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/bind_plan.h"
#include "rules/evidence/injection.h"

extern const rule rule_missing_bind, rule_old_image, rule_hidden_copy;

/* The kinds of hidden-copy. Its cases have the library's name as `subject`, or else what the bound
 * copy lacks; the bound copy as `landed`; and the image's path as `remark`. */
enum {
    HIDDEN_ONLY,
    HIDDEN_AND_GONE,
    HIDDEN_BY_LESSER,
    HIDDEN_PART_OF_GLIBC
};

/* A real process has every mount of its container among its binds, so only a check counts. */
static bool has_binds(const rules_pass *pass, const process_plugin *plugin)
{
    return pass->process->world->machine.binds.count && !(plugin && plugin->observed);
}

static ldso_definition whole_of(rules_pass *pass, const ldso_object *object)
{
    return (ldso_definition){
        object ? rules_new_object(pass, object->file, object->path, object->loader) : NULL, NULL};
}

/* Adds a case if the image would meet the need without its binds. The bound copy then gets no note.
 */
static bool add_hidden(rules_pass *pass, const injection_need *need, rule_case the_case)
{
    const bool may_hide = !need->provider || injection_bind_of(need->space, need->provider);
    if (!may_hide || !(the_case.remark = injection_hidden_copy(pass, need).path))
        return false;
    if (need->provider)
        rules_first_time(pass, &rule_hidden_copy, &need->provider->file,
                         sizeof need->provider->file);
    the_case.kind = need->provider ? HIDDEN_BY_LESSER : HIDDEN_AND_GONE;
    the_case.landed = whole_of(pass, need->provider);
    rules_add_case(pass, &rule_hidden_copy, need->provider ? need->name : "", the_case);
    return true;
}

static void add_older(rules_pass *pass, const injection_need *need, rule_case the_case)
{
    the_case.landed = whole_of(pass, need->provider);
    rules_add_case(pass, &rule_old_image,
                   injection_is_of_glibc(need->provider->file) ? "" : need->name, the_case);
}

/* Returns the image's copy of a library that is bound, if that is another build and loads. */
static ldso_found copy_behind(rules_pass *pass, const ldso_object *library)
{
    const ldso_space *space = pass->process->host;
    const injection_need need = {.space = space,
                                 .requester = library->loader ? library->loader : space->program,
                                 .name = library->file->elf.soname,
                                 .provider = library};
    return need.name && injection_bind_of(space, library) ? injection_hidden_copy(pass, &need)
                                                          : (ldso_found){0};
}

/* Adds a case if the library is bound in place of the image's. The parts of glibc belong with their
 * ld.so, and a libc of another release never runs on it. Returns whether the case is of those. */
static bool add_replaced(rules_pass *pass, process_plugin *plugin, const ldso_object *library,
                         bool has_failed)
{
    const ldso_world *world = pass->process->world;
    const ldso_found hidden = copy_behind(pass, library);
    const bool is_split = hidden.file && injection_is_of_glibc(library->file) && world->loader &&
                          !machine_bind_of(&world->machine, world->loader->path);
    const bool is_fatal = is_split && runtime_is_libc(&library->file->elf) &&
                          ldso_system_release_of(&library->file->elf.image) !=
                              ldso_system_release_of(&hidden.file->elf.image);
    if ((is_split || (hidden.file && !has_failed)) &&
        rules_first_time(pass, &rule_hidden_copy, &library->file, sizeof library->file))
        rules_add_case(pass, &rule_hidden_copy, "",
                       (rule_case){.plugin = plugin,
                                   .object = library,
                                   .subject = library->file->elf.soname,
                                   .remark = hidden.path,
                                   .landed = whole_of(pass, library),
                                   .kind = is_split ? HIDDEN_PART_OF_GLIBC : HIDDEN_ONLY,
                                   .verdict = !is_split                ? VERDICT_HARMLESS
                                              : is_fatal || has_failed ? VERDICT_CERTAIN
                                                                       : VERDICT_DOUBTFUL});
    return is_split;
}

bool injected_add_fault(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault)
{
    if (!has_binds(pass, plugin) || !fault->requester ||
        (fault->kind != LDSO_MISSING_LIBRARY && fault->kind != LDSO_MISSING_VERSION))
        return false;
    const injection_need need = injection_need_of(plugin->load, fault);
    const rule_case the_case = {.plugin = plugin,
                                .object = fault->requester,
                                .subject = fault->provider ? fault->version : fault->name,
                                .fault = fault};
    if (add_hidden(pass, &need, the_case) || (injection_is_of_glibc(need.requester->file) &&
                                              add_replaced(pass, plugin, need.requester, true)))
        return true;
    if (need.provider) {
        const bool is_older = injection_bind_of(need.space, need.requester) &&
                              !injection_bind_of(need.space, need.provider);
        if (is_older)
            add_older(pass, &need, the_case);
        return is_older;
    }
    if (!injection_stray_copy(pass->memory, &need) && !injection_host_copy(pass, &need))
        return false;
    rules_add_case(pass, &rule_missing_bind, "", the_case);
    return true;
}

static bool detect_symbol(rules_pass *pass, const rule_binding *binding)
{
    const ldso_binding *link = &binding->link;
    if (!ldso_is_fatal(link) || !binding->facts.plugin || !has_binds(pass, binding->facts.plugin))
        return false;
    if (injection_is_of_glibc(link->referrer->file) &&
        add_replaced(pass, binding->facts.plugin, link->referrer, true))
        return true;
    const ldso_space *space = binding->load->space;
    injection_need need;
    VEC_EACH(edge, &link->referrer->needs) {
        need = (injection_need){space,        link->referrer, edge->dependency->name,
                                edge->object, NULL,           &link->query};
        if (edge->object && add_hidden(pass, &need, binding->facts))
            return true;
    }
    if (!injection_find_older(pass, space, link, &need))
        return false;
    add_older(pass, &need, binding->facts);
    return true;
}

static void detect_in_load(rules_pass *pass, process_plugin *plugin)
{
    if (!has_binds(pass, plugin))
        return;
    VEC_EACH(object, &plugin->load->added)
        if ((*object)->loader &&
            rules_first_time(pass, &rule_missing_bind, &(*object)->file, sizeof(*object)->file))
            add_replaced(pass, plugin, *object, !process_can_load(plugin));
}

/* A prefix has too many processes for this, and calls detect_in_load() itself. */
static void detect_replaced(rules_pass *pass)
{
    const process *model = pass->process;
    for (size_t i = 0; model->any_order && has_binds(pass, NULL) && i < model->host->objects.count;
         i++)
        add_replaced(pass, NULL, model->host->objects.items[i], false);
    VEC_EACH(plugin, &model->plugins)
        detect_in_load(pass, *plugin);
}

static const char *inner_path(const rules_pass *pass, const char *path)
{
    return machine_inner_path(&pass->process->world->machine, path);
}

/* Returns the container's path of a bound file, and where it comes from. */
static const char *describe_bound(rules_pass *pass, const ldso_object *object)
{
    mount_place place;
    return machine_find(&pass->process->world->machine, object->path, &place)
               ? SAY("%s, bound from %s", inner_path(pass, phrase_path(pass, object->path)),
                     place.outer)
               : object->path;
}

/* Adds a row for each file in need that is bound over a copy that works. Returns their names. */
static string_vec add_hidden_rows(rules_pass *pass, rule_finding *finding)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *library = the_case->object;
        const char *hidden = map_add_string(pass->memory, &seen, library->path)
                                 ? copy_behind(pass, library).path
                                 : NULL;
        if (hidden && phrase_has_room(pass, finding, "hides", names.count, 3))
            phrase_add_row(pass, finding, "hides", "%s hides the image's %s, which loads",
                           process_name_of(library), inner_path(pass, hidden));
        if (hidden)
            VEC_PUSH(pass->memory, &names, process_name_of(library));
    }
    return names;
}

/* Gives the finding the options that the whole process needs, one to a row. */
static void add_plan(rules_pass *pass, rule_finding *finding, const bind_plan *plan)
{
    finding->binds = plan->binds;
    finding->variables = plan->variables;
    VEC_EACH(bind, &plan->binds)
        phrase_add_row(pass, finding, "add", "--bind=%s", shell_quote(pass->memory, *bind));
    VEC_EACH(variable, &plan->variables)
        phrase_add_row(pass, finding, "add", "--env=%s", shell_quote(pass->memory, *variable));
    for (size_t i = 0; i < plan->left.count && phrase_has_room(pass, finding, "even so", i, 3); i++)
        phrase_add_row(pass, finding, "even so", "%s", plan->left.items[i]);
    const char *options =
        words_count(pass->memory, plan->binds.count + plan->variables.count, "option");
    finding->avoid =
        plan->left.count
            ? SAY("adding the %s listed is not enough; use an image that has what is left", options)
            : SAY("add the %s listed, here and to the container's launcher", options);
}

static void offer_unbinding(rules_pass *pass, rule_finding *finding, const string_vec *hiding)
{
    if (hiding->count)
        finding->avoid = SAY("%s; or do not bind %s", finding->avoid, phrase_list(pass, hiding, 3));
}

static void explain_missing(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    (void)first;
    const string_vec libraries = phrase_pick(pass, finding, pick_subject);
    const bind_plan plan = bind_plan_for(pass, finding);
    finding->headline =
        SAY("%s %s, which cannot be found in the container",
            phrase_agree(pass, finding, "needs", "need"), phrase_list(pass, &libraries, 3));
    phrase_add_files(pass, finding);
    const string_vec hiding = add_hidden_rows(pass, finding);
    add_plan(pass, finding, &plan);
    offer_unbinding(pass, finding, &hiding);
    finding->fix = "bind a library with all that it needs, or install those in the image";
}

static int compare_newest_first(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)b, *(const char *const *)a);
}

static void explain_older(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const ldso_object *provider = first->landed.object;
    const bool is_glibc = injection_is_of_glibc(provider->file);
    const char *library = is_glibc ? "glibc" : process_name_of(provider);
    string_vec lacked = phrase_pick(pass, finding, pick_subject);
    VEC_SORT(&lacked, compare_newest_first);
    finding->headline = SAY("%s a newer %s than the image has",
                            phrase_agree(pass, finding, "needs", "need"), library);
    const int minor = is_glibc ? ldso_system_release_of(&provider->file->elf.image) : 0;
    phrase_add_row(pass, finding, "image", "%s%s lacks %s",
                   inner_path(pass, phrase_path(pass, provider->path)),
                   minor ? SAY(", of glibc 2.%d,", minor) : "", phrase_list(pass, &lacked, 3));
    phrase_add_row(pass, finding, "bound", "%s", describe_bound(pass, first->object));
    phrase_add_files(pass, finding);
    const string_vec hiding = add_hidden_rows(pass, finding);
    const bind_plan plan = is_glibc ? (bind_plan){0} : bind_plan_for(pass, finding);
    finding->avoid = SAY("use an image with a newer %s%s", library,
                         is_glibc ? ", whose parts cannot be bound one by one" : "");
    if (plan.binds.count)
        add_plan(pass, finding, &plan);
    offer_unbinding(pass, finding, &hiding);
    finding->fix = SAY("build what is bound against the oldest %s that it must run with", library);
}

static void explain_hidden(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec subjects = phrase_pick(pass, finding, pick_subject);
    const char *list = phrase_list(pass, &subjects, 3);
    const bool several = subjects.count > 1;
    if (first->kind == HIDDEN_AND_GONE)
        finding->headline = SAY("a bind hides the image's %s, which %s", list,
                                phrase_agree(pass, finding, "needs", "need"));
    else if (first->kind == HIDDEN_BY_LESSER)
        finding->headline =
            SAY("the bound %s hides the image's, and lacks %s, which %s", pick_landed(first), list,
                phrase_agree(pass, finding, "needs", "need"));
    else
        finding->headline =
            SAY("the bound %s hide%s the image's own, which %s", list, several ? "" : "s",
                first->kind == HIDDEN_PART_OF_GLIBC ? "its ld.so belongs with"
                : several                           ? "load too"
                                                    : "loads too");
    map seen = {0};
    size_t shown = 0;
    VEC_EACH(the_case, &finding->cases) {
        if (!map_add_string(pass->memory, &seen, the_case->remark) ||
            !phrase_has_room(pass, finding, "hidden", shown++, 3))
            continue;
        phrase_add_row(pass, finding, "hidden", "%s%s%s", inner_path(pass, the_case->remark),
                       the_case->landed.object ? ", by " : "",
                       the_case->landed.object ? describe_bound(pass, the_case->landed.object)
                                               : "");
    }
    finding->avoid = first->kind == HIDDEN_ONLY ? "nothing is needed, if that is meant"
                     : first->kind == HIDDEN_AND_GONE
                         ? "bind that directory elsewhere, or bind its files one by one"
                         : "leave that file out of the binds, or out of the search";
    finding->fix = first->kind == HIDDEN_PART_OF_GLIBC
                       ? "bind no part of glibc; use an image whose own is new enough"
                       : "bind only what the image lacks, or what is meant to replace its own";
}

const rule rule_missing_bind = {
    .name = "missing-bind",
    .summary = "A container cannot find a library that this machine has for it.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect_symbol,
    .on_process = detect_replaced,
    .explain = explain_missing,
    .has_one_cause = true};

const rule rule_old_image = {
    .name = "old-image",
    .summary = "A bound file needs a newer glibc, libstdc++ or other library than the image has.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = explain_older};

const rule rule_hidden_copy = {.name = "hidden-copy",
                               .summary = "A bind hides a library of the image that works.",
                               .severity = MCALOAD_SEVERITY_ERROR,
                               .on_plugin = detect_in_load,
                               .explain = explain_hidden,
                               .prefix = PREFIX_ONLY};
