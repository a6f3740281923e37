/* Different files that answer to one name. ld.so keeps the first and never looks for another. */
#include "elf/notes.h"
#include "ldso/search.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/tree.h"

#include <string.h>

extern const rule rule_soname_conflict;

/* An object of a plugin that answers to a name once it is loaded. */
typedef struct claim {
    process_plugin *plugin;
    const char *name;
    ldso_object *object;
    const ldso_object *requester; /* NULL if nothing asks for it by this name, its soname */
} claim;

typedef VEC(claim) claims;

typedef struct claim_table {
    map by_name;
    VEC(claims *) lists;
} claim_table;

/* Tools such as patchelf change a file's bytes, but not its build id. */
static bool is_one_build(const ldso_file *a, const ldso_file *b)
{
    return ldso_files_alike(a, b) || elf_same_build(&a->elf.image, &b->elf.image);
}

static void add_claim(arena *memory, claim_table *table, claim added)
{
    bool fresh;
    claims *list =
        map_obtain(memory, &table->by_name, added.name, strlen(added.name), sizeof *list, &fresh);
    if (list && VEC_PUSH(memory, list, added) && fresh)
        VEC_PUSH(memory, &table->lists, list);
}

static void gather_claims(arena *memory, claim_table *table, process_plugin *plugin)
{
    VEC_EACH(slot, &plugin->load->added) {
        ldso_object *object = *slot;
        const char *soname = object->file->elf.soname;
        bool claimed = false;
        for (size_t i = 0; object->loader && i < object->loader->needs.count; i++) {
            const ldso_edge *edge = &object->loader->needs.items[i];
            if (edge->object != object || strchr(edge->dependency->name, '$'))
                continue;
            add_claim(memory, table,
                      (claim){plugin, edge->dependency->name, object, object->loader});
            claimed |= text_equal(edge->dependency->name, soname);
        }
        if (soname && !claimed)
            add_claim(memory, table, (claim){plugin, soname, object, NULL});
    }
}

/* If two plugins bring different builds for one name, adds a case for each requester. */
static void add_conflicts(rules_pass *pass, const claims *list)
{
    const claim *first = list->items, *second = NULL;
    VEC_EACH(each, list)
        if (!second && each->plugin != first->plugin &&
            !is_one_build(each->object->file, first->object->file))
            second = each;
    for (const claim *each = first; second && each < first + list->count; each++) {
        const claim *other = is_one_build(each->object->file, first->object->file) ? second : first;
        if (each->requester)
            rules_add_case(pass, &rule_soname_conflict, first->name,
                           (rule_case){.plugin = each->plugin,
                                       .sibling = other->plugin,
                                       .object = each->requester,
                                       .subject = first->name,
                                       .meant = {each->object, NULL},
                                       .landed = {other->object, NULL},
                                       .modes = IN_ONE_NAMESPACE});
    }
}

/* Finds conflicts between siblings. Where their order is known, detect_rival() does that. */
static void detect_in_any_order(rules_pass *pass)
{
    claim_table table = {0};
    VEC_EACH(plugin, &pass->process->plugins)
        if (pass->process->any_order && process_can_load(*plugin))
            gather_claims(pass->memory, &table, *plugin);
    VEC_EACH(list, &table.lists)
        add_conflicts(pass, *list);
}

/* Returns a needed symbol or version that the wanted copy has and the loaded one lacks, or NULL. */
static const char *find_missing(const ldso_load *load, const ldso_fault *conflict)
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

/* Finds a conflict with a file that is sure to come first: the host's, or the same tree's. */
static void detect_rival(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault)
{
    if (fault->kind != LDSO_RIVAL || is_one_build(fault->rival, fault->provider->file))
        return;
    ldso_object *loaded = map_get_string(&plugin->load->space->by_name, fault->name);
    loaded = loaded ? loaded : map_get_string(&plugin->load->by_name, fault->name);
    if (!loaded)
        return;
    ldso_object *wanted = rules_new_object(pass, ldso_file_open(pass->process->world, fault->path),
                                           fault->path, fault->requester);
    const bool own_namespace_cures = loaded->resident && plugin->load->space == pass->process->host;
    const char *missing = find_missing(plugin->load, fault);
    /* Whoever built the tree ran it with the first copy, and nothing is missing from that. A
     * host that is only assumed may not be the one that has it. */
    const bool has_run =
        !missing &&
        (!loaded->resident || process_is_start(plugin->load) || pass->process->host_assumed) &&
        !plugin->observed && !tree_is_component(pass, plugin);
    rules_add_case(pass, &rule_soname_conflict, fault->name,
                   (rule_case){.plugin = plugin,
                               .object = fault->requester,
                               .subject = fault->name,
                               .meant = {wanted, NULL},
                               .landed = {loaded, NULL},
                               .remark = missing,
                               .verdict = has_run ? VERDICT_DOUBTFUL : VERDICT_USUAL,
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

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s asks for %s at %s, but would get %s%s", process_name_of(the_case->object),
               the_case->subject, the_case->meant.object->path, the_case->landed.object->path,
               the_case->remark                 ? SAY(", which lacks %s", the_case->remark)
               : is_siblings_own_copy(the_case) ? ", which another component brought"
                                                : "");
}

static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    return the_case->remark || (!pass->no_manifest && is_siblings_own_copy(the_case))
               ? WEIGHT_ERROR
               : WEIGHT_WARNING;
}

/* Adds a row for a file that answers to the name, unless the file has one. */
static void add_file_row(rules_pass *pass, rule_finding *finding, map *seen, size_t *shown,
                         const ldso_object *object, const char *whose)
{
    if (map_add(pass->memory, seen, &object->file, sizeof object->file) &&
        phrase_has_room(pass, finding, "files", (*shown)++, PHRASE_MOST_ROWS))
        phrase_add_row(pass, finding, "files", "%s, for %s", phrase_path(pass, object->path),
                       whose);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    map seen = {0};
    size_t count = 0;
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *loaded = the_case->landed.object;
        add_file_row(pass, finding, &seen, &count, the_case->meant.object, pick_file(the_case));
        add_file_row(pass, finding, &seen, &count, loaded,
                     loaded->resident && !loaded->sibling
                         ? "the host"
                         : path_name((loaded->loader ? loaded->loader : loaded)->path));
    }
    finding->headline = SAY("%zu different files answer to %s, and only the first is loaded", count,
                            first->subject);
    if (first->verdict == VERDICT_DOUBTFUL)
        phrase_add_row(pass, finding, "settle",
                       "harmless if the first is a compatible release; it has every name needed");
    if (first->sibling)
        finding->when = SAY("even under RTLD_LOCAL, with %s loaded before %s; safe in a namespace",
                            first->sibling->name, first->plugin->name);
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
    .explain = explain,
    .loading = {.line = case_line, .weigh = weigh, .remedy = REMEDY_OWN_COPY},
    .job = {.weight = JOB_LAST_SUSPECT, .explains_failure = true},
    .pins = {.obstacle = "a pin only chooses among definitions that are loaded, and only one of "
                         "these files ever is"}};
