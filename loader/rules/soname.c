/* Different files that answer to one name. ld.so keeps the first and never looks for another. */
#include "elf/notes.h"
#include "ldso/search.h"
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_soname_conflict;

typedef struct claim {
    process_plugin *plugin;
    ldso_object *object;
    const ldso_object *requester; /* NULL if it answers by its soname, unasked */
} claim;

typedef struct claims {
    const char *name;
    VEC(claim) all;
} claims;

typedef struct register_of_names {
    map by_name;
    VEC(claims *) names;
} register_of_names;

/* Tools such as patchelf change a file's bytes, but not its build id. */
static bool is_one_build(const ldso_file *a, const ldso_file *b)
{
    return ldso_files_alike(a, b) || elf_same_build(&a->elf.image, &b->elf.image);
}

static void add_claim(arena *memory, register_of_names *known, const char *name, claim the_case)
{
    claims *list = map_get_string(&known->by_name, name);
    if (!list && (list = ARENA_NEW(memory, claims))) {
        list->name = name;
        map_put_string(memory, &known->by_name, name, list);
        VEC_PUSH(memory, &known->names, list);
    }
    if (list)
        VEC_PUSH(memory, &list->all, the_case);
}

static void gather_claims(arena *memory, register_of_names *known, process_plugin *plugin)
{
    VEC_EACH(slot, &plugin->load->added) {
        ldso_object *object = *slot;
        const char *soname = object->file->elf.soname;
        bool claimed = false;
        for (size_t i = 0; object->loader && i < object->loader->needs.count; i++) {
            const ldso_edge *edge = &object->loader->needs.items[i];
            if (edge->object != object || strchr(edge->dependency->name, '$'))
                continue;
            add_claim(memory, known, edge->dependency->name,
                      (claim){plugin, object, object->loader});
            claimed |= text_equal(edge->dependency->name, soname);
        }
        if (soname && !claimed)
            add_claim(memory, known, soname, (claim){plugin, object, NULL});
    }
}

static void record_claims(rules_pass *pass, const claims *list)
{
    const claim *first = list->all.items, *second = NULL;
    VEC_EACH(the_case, &list->all)
        if (!second && the_case->plugin != first->plugin &&
            !is_one_build(the_case->object->file, first->object->file))
            second = the_case;
    for (size_t i = 0; second && i < list->all.count; i++) {
        const claim *the_case = &list->all.items[i];
        const claim *other =
            is_one_build(the_case->object->file, first->object->file) ? second : first;
        if (the_case->requester)
            rules_add_case(pass, &rule_soname_conflict, list->name,
                           (rule_case){.plugin = the_case->plugin,
                                       .other = other->plugin,
                                       .object = the_case->requester,
                                       .subject = list->name,
                                       .meant = {the_case->object, NULL},
                                       .landed = {other->object, NULL},
                                       .modes = IN_ONE_NAMESPACE});
    }
}

/* Where the order is known, the later plugin's load has the fault. */
static void detect_in_any_order(rules_pass *pass)
{
    register_of_names known = {0};
    VEC_EACH(plugin, &pass->process->plugins)
        if (pass->process->any_order && process_can_load(*plugin))
            gather_claims(pass->memory, &known, *plugin);
    VEC_EACH(list, &known.names)
        record_claims(pass, *list);
}

/* A symbol or version that the wanted copy of a library has and the loaded one lacks, or NULL. */
static const char *find_lacked(const ldso_load *load, const ldso_fault *conflict)
{
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LDSO_MISSING_VERSION && fault->provider == conflict->provider)
            return fault->version;
    VEC_EACH(object, &load->added)
        VEC_EACH(reference, &(*object)->file->references) {
            if (!elf_lookup(&conflict->rival->elf, &reference->query))
                continue;
            const ldso_binding binding = ldso_bind(load, *object, reference, true);
            if (ldso_is_fatal(&binding))
                return reference->query.name;
        }
    return NULL;
}

/* The host, or another branch of the same tree, always comes first. */
static void detect_rival(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault)
{
    if (fault->kind != LDSO_RIVAL || is_one_build(fault->rival, fault->provider->file))
        return;
    ldso_object *wanted = ARENA_NEW(pass->memory, ldso_object);
    ldso_object *loaded = map_get_string(&plugin->load->space->by_name, fault->name);
    loaded = loaded ? loaded : map_get_string(&plugin->load->by_name, fault->name);
    if (!wanted || !loaded)
        return;
    *wanted = (ldso_object){.file = ldso_file_open(pass->process->world, fault->path),
                            .path = fault->path,
                            .loader = fault->requester};
    const bool own_namespace_cures = loaded->resident && plugin->load->space == pass->process->host;
    rules_add_case(pass, &rule_soname_conflict, fault->name,
                   (rule_case){.plugin = plugin,
                               .object = fault->requester,
                               .subject = fault->name,
                               .meant = {wanted, NULL},
                               .landed = {loaded, NULL},
                               .remark = find_lacked(plugin->load, fault),
                               .fault = fault,
                               .modes = own_namespace_cures ? IN_ONE_NAMESPACE : IN_ANY_MODE});
}

/* The host's copy of a library, or the system's, routinely stands in for a bundled one. But where a
 * sibling has brought a private copy, the order of loading would decide whose code both run. */
static bool is_siblings_own_copy(const rule_case *the_case)
{
    const ldso_space *space = the_case->plugin->load->space;
    if (!the_case->landed.object->sibling)
        return false;
    const ldso_file *usual = ldso_search(space, space->program, the_case->subject).file;
    return !usual || !is_one_build(usual, the_case->landed.object->file);
}

static const char *tell(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s asks for %s at %s, but would get %s%s", process_name_of(the_case->object),
               the_case->subject, the_case->meant.object->path, the_case->landed.object->path,
               the_case->remark                 ? SAY(", which lacks %s", the_case->remark)
               : is_siblings_own_copy(the_case) ? ", which another component brought"
                                                : "");
}

static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    return the_case->remark || (!pass->foreign && is_siblings_own_copy(the_case)) ? WEIGHT_ERROR
                                                                                  : WEIGHT_WARNING;
}

static void add_answer(rules_pass *pass, rule_finding *finding, map *seen, size_t *shown,
                       const ldso_object *object, const char *whose)
{
    if (map_add(pass->memory, seen, &object->file, sizeof object->file) &&
        phrase_has_room(pass, finding, "files", (*shown)++, PHRASE_MOST_ROWS))
        phrase_add_row(pass, finding, "files", "%s, for %s", phrase_path(pass, object->path),
                       whose);
}

static void word_soname_conflict(rules_pass *pass, rule_finding *finding)
{
    const rule_case *first = finding->cases.items;
    map seen = {0};
    size_t count = 0;
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *loaded = the_case->landed.object;
        add_answer(pass, finding, &seen, &count, the_case->meant.object, pick_file(the_case));
        add_answer(pass, finding, &seen, &count, loaded,
                   loaded->resident && !loaded->sibling
                       ? "the host"
                       : path_name((loaded->loader ? loaded->loader : loaded)->path));
    }
    finding->headline = SAY("%zu different files answer to %s, and only the first is loaded", count,
                            first->subject);
    if (first->other)
        finding->when = SAY("even under RTLD_LOCAL, with %s loaded before %s; safe in a namespace",
                            first->other->name, first->plugin->name);
    finding->fix = SAY(
        "link all against one %s, or give a private copy a soname of its own and hide its symbols",
        first->subject);
}

const rule rule_soname_conflict = {
    .name = "soname-conflict",
    .summary = "Different files have one soname, so only one of them is loaded.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_fault = detect_rival,
    .on_process = detect_in_any_order,
    .word = word_soname_conflict,
    .loading = {.line = tell, .weigh = weigh, .remedy = REMEDY_OWN_COPY},
    .job = {.weight = JOB_LAST_SUSPECT, .explains_failure = true},
    .pins = {.obstacle = "a pin only chooses among definitions that are loaded, and only one of "
                         "these files ever is"}};
