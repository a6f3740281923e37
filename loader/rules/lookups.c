/* A dlsym of a real process that missed, or that the wrong file answered. Programs probe for
 * optional names all the time, so a lookup counts only if something shows that it was meant to
 * succeed. */
#include "base/shell.h"

#include "rules/engine/phrase.h"
#include "rules/evidence/copies.h"

extern const rule rule_failed_lookup;

/* What shows that. A case's `meant` is the definition in question, if there is one. */
typedef enum lookup_kind {
    SIBLING_HAS_IT, /* another plugin of the same opener defines the name */
    NOT_IN_SCOPE,   /* a loaded object defines it, out of the lookup's reach */
    MANGLED,        /* the file defines it as a C++ function; `remark` is that name */
    OTHER_COPY,     /* a copy of the file that lost the search defines it */
    NOWHERE,
    DEPENDENCY_ANSWERS /* `landed` did, in place of the file itself */
} lookup_kind;

typedef struct siblings {
    size_t count, definers;
    ldso_definition example;
} siblings;

static siblings find_siblings(const process_history *history, const history_lookup *lookup,
                              const elf_query *query)
{
    const history_object *plugin = lookup->asker;
    siblings found = {0};
    VEC_EACH(item, &history->objects) {
        if (!item->is_opened || item->opener != plugin->opener ||
            item->object->file == plugin->object->file)
            continue;
        const ldso_definition definition = ldso_find_in(item->object, query);
        found.count++;
        found.definers += definition.object != NULL;
        found.example = definition.object ? definition : found.example;
    }
    return found;
}

static ldso_definition find_loaded(const process_history *history, const history_lookup *lookup,
                                   const elf_query *query)
{
    VEC_EACH(item, &history->objects) {
        const ldso_definition definition = ldso_find_in(item->object, query);
        if (definition.object && history_is_loaded_at(item, lookup->step) &&
            (item != lookup->asker || lookup->scope != WATCH_IN_NEXT))
            return definition;
    }
    return (ldso_definition){0};
}

static const char *find_mangled(rules_pass *pass, const elf_object *elf, const char *name)
{
    const char *start = SAY("_Z%zu%s", strlen(name), name);
    for (size_t i = elf->hash.first; i < elf->hash.end; i++)
        if (elf->symbols[i].st_shndx != SHN_UNDEF &&
            text_starts(elf_symbol_name(elf, &elf->symbols[i]), start))
            return elf_symbol_name(elf, &elf->symbols[i]);
    return NULL;
}

/* Whether the host gave the plugin up at once. */
static bool was_passed_over(const process_history *history, const history_lookup *lookup)
{
    size_t next = lookup->step + 1;
    VEC_EACH(later, &history->lookups)
        next += later->step == next;
    return lookup->asker->closed_at == next;
}

/* Sets the case's kind. Returns whether that makes it a suspect even if the process loaded more. */
static bool classify_in_handle(rules_pass *pass, const history_lookup *lookup,
                               const elf_query *query, rule_case *the_case)
{
    const process_history *history = process_history_of(pass->process);
    const siblings others =
        lookup->asker->is_opened ? find_siblings(history, lookup, query) : (siblings){0};
    the_case->meant = others.example;
    if (lookup->definer) {
        the_case->kind = DEPENDENCY_ANSWERS;
        the_case->landed = ldso_find_in(lookup->definer->object, query);
        return others.definers > 0;
    }
    if ((the_case->remark = find_mangled(pass, &the_case->object->file->elf, lookup->name)))
        the_case->kind = MANGLED;
    else if (copies_defining(copies_of(pass, lookup->asker), query))
        the_case->kind = OTHER_COPY;
    else if (others.definers)
        the_case->kind = SIBLING_HAS_IT;
    else
        the_case->kind =
            (the_case->meant = find_loaded(history, lookup, query)).object ? NOT_IN_SCOPE : NOWHERE;
    return the_case->kind == MANGLED || the_case->kind == OTHER_COPY ||
           (the_case->kind == SIBLING_HAS_IT &&
            (others.definers == others.count || was_passed_over(history, lookup)));
}

static void examine(rules_pass *pass, const process_history *history, const history_lookup *lookup)
{
    const history_object *asker = lookup->asker;
    const elf_query query = elf_query_by_name(lookup->name);
    rule_case the_case = {.object = asker->object,
                          .user = asker->opener,
                          .subject = lookup->name,
                          .observed = true,
                          .at_end = lookup->step > history->last_load};
    /* A library that interposes looks behind itself first, and is often the last. */
    bool stands_out = lookup->scope != WATCH_IN_NEXT;
    if (lookup->scope == WATCH_IN_HANDLE && asker != history->objects.items) {
        stands_out = classify_in_handle(pass, lookup, &query, &the_case);
    } else {
        the_case.user = lookup->scope == WATCH_IN_HANDLE ? NULL : asker->object;
        the_case.meant = find_loaded(history, lookup, &query);
        the_case.kind = the_case.meant.object ? NOT_IN_SCOPE : NOWHERE;
        the_case.remark = lookup->scope == WATCH_IN_NEXT      ? "RTLD_NEXT"
                          : lookup->scope == WATCH_IN_DEFAULT ? "RTLD_DEFAULT"
                                                              : "the global scope";
    }
    if (the_case.kind == NOWHERE
            ? !the_case.at_end
            : !the_case.at_end && !stands_out && the_case.kind == DEPENDENCY_ANSWERS)
        return;
    if (the_case.kind == NOWHERE || (!the_case.at_end && !stands_out))
        the_case.verdict = VERDICT_HARMLESS;
    const char *key = SAY("%zu %s", asker->object->file->number, lookup->name);
    if (rules_first_time(pass, &rule_failed_lookup, key, strlen(key)))
        rules_add_by_file(pass, &rule_failed_lookup, asker->object, the_case);
}

/* The latest lookup comes first. The C library's own are for optional parts of its modules. */
static void detect(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    for (size_t i = history && !history->succeeded ? history->lookups.count : 0; i-- > 0;) {
        const history_lookup *lookup = &history->lookups.items[i];
        if (!history_is_libcs(lookup->asker))
            examine(pass, history, lookup);
    }
}

static void explain_not_in_scope(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const history_object *definer =
        history_find(process_history_of(pass->process), first->meant.object);
    const char *path = phrase_path(pass, definer->object->path),
               *root = process_name_of(definer->load->root);
    if (!first->remark) {
        phrase_add_row(pass, finding, "loaded", "%s defines it, but %s does not link that", path,
                       pick_file(first));
        finding->avoid = RULE_ONLY_BY_FIX;
        finding->fix = SAY("link %s with %s (-Wl,--no-as-needed), or look the name up there",
                           pick_file(first), pick_meant(first));
        return;
    }
    phrase_add_row(pass, finding, "loaded",
                   definer->was_global
                       ? "%s defines it, but comes before the caller, or came with %s later"
                       : "%s defines it, but is not global: it came with %s, RTLD_LOCAL",
                   path, root);
    finding->avoid = SAY("make it global from the start: add %s to the end of LD_PRELOAD",
                         shell_quote(pass->memory, path));
    finding->fix = SAY("open %s with RTLD_GLOBAL, or link %s with %s", root,
                       first->user ? pick_file(first) : "the caller", pick_meant(first));
}

static void explain_other_copy(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const library_origin *origin =
        copies_of(pass, history_find(process_history_of(pass->process), first->object));
    const elf_query query = elf_query_by_name(first->subject);
    const lost_copy *better = copies_defining(origin, &query);
    if (better)
        copies_blame(pass, finding, origin, better, "it");
}

/* A lookup through a handle does not show who made it. */
static void add_callers(rules_pass *pass, rule_finding *finding)
{
    string_vec callers = {0};
    map listed = {0};
    VEC_EACH(binding, &process_history_of(pass->process)->bindings)
        if (!binding->uncalled && text_equal(binding->reference->query.name, "dlsym"))
            phrase_add_distinct(pass->memory, &listed, &callers,
                                process_name_of(binding->referrer));
    if (callers.count)
        phrase_add_row(pass, finding, "caller", "%s%s", callers.count > 1 ? "one of " : "",
                       phrase_list(pass, &callers, 4));
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const bool in_scope = first->remark && first->kind != MANGLED;
    const char *name = phrase_symbol(pass, first->subject), *file = pick_file(first);
    finding->headline =
        first->kind == DEPENDENCY_ANSWERS
            ? SAY("dlsym of %s in %s was answered by its dependency %s", name, file,
                  pick_landed(first))
            : SAY("dlsym of %s%s found nothing in %s%s", name,
                  in_scope && first->user ? SAY(" by %s", file) : "",
                  in_scope ? first->remark : file,
                  first->kind == NOT_IN_SCOPE ? SAY(", though %s is loaded", pick_meant(first))
                                              : "");
    if (finding->symbols.count > 1)
        phrase_add_symbols(pass, finding, NULL);
    if (in_scope && !first->user)
        add_callers(pass, finding);
    if (first->kind == SIBLING_HAS_IT || (first->kind == DEPENDENCY_ANSWERS && first->meant.object))
        phrase_add_row(pass, finding, "sibling", "%s, which %s opened too, defines it itself",
                       pick_meant(first), process_name_of(first->user));
    finding->avoid = SAY("use a build of %s that has %s", in_scope ? "the library" : file, name);
    finding->fix =
        SAY("define %s in %s, and export it", name, in_scope ? "a global library" : file);
    if (first->kind == NOT_IN_SCOPE)
        explain_not_in_scope(pass, finding, first);
    if (first->kind == OTHER_COPY)
        explain_other_copy(pass, finding, first);
    if (first->kind == MANGLED) {
        phrase_add_row(pass, finding, "cause",
                       "it has the C++ function %s, which dlsym knows only as %s",
                       phrase_symbol(pass, first->remark), first->remark);
        finding->fix = SAY("declare %s extern \"C\"", name);
    }
    phrase_add_row(pass, finding, "settle",
                   first->kind == DEPENDENCY_ANSWERS
                       ? "harmless if %s is only a front for its libraries"
                       : "harmless if %s is optional",
                   first->kind == DEPENDENCY_ANSWERS ? file : name);
}

const rule rule_failed_lookup = {
    .name = "failed-lookup",
    .summary = "In a job that failed, a dlsym found nothing, or was answered by another file.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .explain = explain,
    .about_symbols = true,
    .job = {.weight = JOB_SUSPECT},
    .pins = {.obstacle = "only a run shows whether another mode cures it; use --cure"}};
