#include "rules/evidence/provider.h"

#include "model/known.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/copies.h"
#include "rules/evidence/string_abi.h"

#include <strings.h>

enum {
    SHORTEST_PREFIX = 4
};

typedef struct search {
    rules_pass *pass;
    rule_finding *finding;
    const ldso_space *space;
    const ldso_object *referrer;
    const elf_query *query;
    ldso_scope visible; /* the load's objects, and in a real process the global ones */
} search;

static const library_origin *origin_of(const search *at, const ldso_object *requester,
                                       const ldso_edge *edge)
{
    return edge->object
               ? copies_find(at->pass, at->space, requester, edge->dependency->name, edge->object)
               : NULL;
}

static bool blame_copy_for(const search *at, const ldso_object *requester)
{
    VEC_EACH(edge, &requester->needs) {
        const library_origin *origin = origin_of(at, requester, edge);
        const lost_copy *better = copies_defining(origin, at->query);
        if (!better)
            continue;
        copies_blame(at->pass, at->finding, origin, better,
                     phrase_symbol(at->pass, at->query->name));
        return true;
    }
    return false;
}

static bool blame_copy(const search *at)
{
    bool found = blame_copy_for(at, at->referrer);
    VEC_EACH(requester, &at->visible)
        found = found || blame_copy_for(at, *requester);
    return found;
}

static bool blame_mpi(const search *at)
{
    rules_pass *pass = at->pass;
    const known_row *wanted = known_listing(KNOWN_MPI_USER, at->query->name);
    for (size_t i = 0; wanted && i < at->visible.count; i++) {
        const ldso_object *library = at->visible.items[i];
        const known_row *family = known_mpi(&library->file->elf);
        if (!family || text_equal(family->title, wanted->title))
            continue;
        phrase_add_row(pass, at->finding, "abi", "%s was built for %s, and %s is %s",
                       process_name_of(at->referrer), wanted->title,
                       phrase_path(pass, library->path), family->title);
        at->finding->avoid = SAY("use a build of %s for %s, or run with %s",
                                 process_name_of(at->referrer), family->title, wanted->title);
        at->finding->fix = "build everything with one MPI's compiler wrappers";
        return true;
    }
    return false;
}

static bool blame_cxx_abi(const search *at)
{
    rules_pass *pass = at->pass;
    const char *name = at->query->name;
    VEC_EACH(library, &at->visible) {
        const char *other = string_abi_find_counterpart(pass->memory, &(*library)->file->elf, name);
        if (!other)
            continue;
        phrase_add_row(pass, at->finding, "abi", "%s has it as %s, for %s; %s was built for %s",
                       phrase_path(pass, (*library)->path), phrase_symbol(pass, other),
                       string_abi_of_name(other), process_name_of(at->referrer),
                       string_abi_of_name(name));
        at->finding->avoid = SAY("use a build of %s that matches %s", process_name_of(at->referrer),
                                 process_name_of(*library));
        at->finding->fix =
            SAY("build %s for %s", process_name_of(at->referrer), string_abi_of_name(other));
        return true;
    }
    return false;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Returns the linked library that the symbol's version asks for, or that has the `nearest` name; or
 * NULL. A C++ name must share more than its outermost scope. */
static const ldso_edge *find_expected(const ldso_object *referrer, const elf_query *query,
                                      const char **nearest)
{
    const char *name = query->name;
    const char *needed = query->version ? query->version->library : NULL;
    char *scope_name = NULL;
    const size_t scope =
        text_starts(name, "_Z") ? strtoul(name + strcspn(name, "123456789"), &scope_name, 10) : 0;
    size_t best = scope ? (size_t)(scope_name - name) + scope : SHORTEST_PREFIX;
    const ldso_edge *chosen = NULL;
    VEC_EACH(edge, &referrer->needs) {
        chosen = text_equal(edge->dependency->name, needed) ? edge : chosen;
        const elf_object *elf = edge->object ? &edge->object->file->elf : NULL;
        for (size_t i = elf ? elf->hash.first : 0;
             !needed && elf && !runtime_is_c(elf) && i < elf->hash.end; i++) {
            const char *other = elf_symbol_name(elf, &elf->symbols[i]);
            const size_t length =
                elf->symbols[i].st_shndx == SHN_UNDEF ? 0 : common_length(name, other);
            if (length >= best) {
                best = length + 1;
                *nearest = other;
                chosen = edge;
            }
        }
    }
    return chosen;
}

static bool is_used_by(const ldso_object *library, const ldso_object *referrer)
{
    VEC_EACH(reference, &referrer->file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF &&
            elf_lookup(&library->file->elf, &reference->query))
            return true;
    return false;
}

/* Whether the name starts as the library's does: opus_decode for libopus.so.0. */
static bool is_named_after(const char *name, const char *library)
{
    const char *stem = path_name(library) + (text_starts(path_name(library), "lib") ? 3 : 0);
    const size_t length = strcspn(stem, ".-");
    return length > 1 && strncasecmp(name, stem, length) == 0;
}

/* Returns a linked library that has nothing left that the file uses, and that the name is called
 * after. Failing that, with `or_only`, returns the only such library, or the only library at all.
 * The languages' runtimes do not count. */
static const ldso_object *find_emptied(const ldso_object *referrer, const char *name, bool or_only)
{
    const ldso_object *last = NULL, *unused = NULL;
    size_t count = 0, unused_count = 0;
    VEC_EACH(edge, &referrer->needs) {
        const elf_object *elf = edge->object ? &edge->object->file->elf : NULL;
        if (!elf || runtime_is_c(elf) || runtime_is_cxx(elf))
            continue;
        last = edge->object;
        count++;
        const bool is_namesake = is_named_after(name, edge->dependency->name);
        if ((!is_namesake && !or_only) || is_used_by(last, referrer))
            continue;
        if (is_namesake)
            return last;
        unused = last;
        unused_count++;
    }
    return !or_only ? NULL : unused_count == 1 ? unused : count == 1 ? last : NULL;
}

static const ldso_object *find_loser(const ldso_object *referrer, const elf_query *query)
{
    const ldso_object *emptied = query->version ? NULL : find_emptied(referrer, query->name, false);
    const ldso_edge *edge = emptied ? NULL : find_expected(referrer, query, &(const char *){NULL});
    return emptied ? emptied : edge ? edge->object : find_emptied(referrer, query->name, true);
}

const ldso_object *provider_that_lost(rules_pass *pass, const rule_binding *binding)
{
    static const char owner;
    const ldso_object *referrer = binding->link.referrer;
    const elf_query *query = &binding->link.query;
    /* The search reads every name of every library, so names that start alike share one. */
    enum {
        SHARED_START = 16
    };
    const char *key = SAY("%zu %s %.*s", referrer->file->number,
                          query->version ? query->version->name : "", SHARED_START, query->name);
    bool fresh;
    const ldso_object **library =
        rules_memo(pass, &owner, key, strlen(key), sizeof *library, &fresh);
    if (fresh)
        *library = find_loser(referrer, query);
    return library ? *library : NULL;
}

static void name_expected(const search *at, const ldso_object *lost_by)
{
    rules_pass *pass = at->pass;
    const char *nearest = NULL;
    const ldso_edge *chosen = find_expected(at->referrer, at->query, &nearest);
    VEC_EACH(edge, &at->referrer->needs)
        if (lost_by && edge->object == lost_by && edge != chosen) {
            chosen = edge;
            nearest = NULL;
        }
    const library_origin *origin = chosen ? origin_of(at, at->referrer, chosen) : NULL;
    if (origin)
        phrase_add_row(pass, at->finding, "library", "%s%s", copies_describe(pass, origin),
                       nearest ? SAY(", has the nearest name, %s", phrase_symbol(pass, nearest))
                               : "");
}

void provider_explain(rules_pass *pass, rule_finding *finding, const rule_case *the_case)
{
    const ldso_load *load = the_case->plugin->load;
    search at = {
        .pass = pass, .finding = finding, .space = load->space, .referrer = the_case->object};
    VEC_EACH(reference, &the_case->object->file->references)
        if (reference->query.name == the_case->subject)
            at.query = &reference->query;
    VEC_EACH(object, &load->scope)
        VEC_PUSH(pass->memory, &at.visible, *object);
    for (size_t i = 0; the_case->plugin->observed && i < load->space->global.count; i++)
        VEC_PUSH(pass->memory, &at.visible, load->space->global.items[i]);
    finding->cause_is_known = at.query && (blame_copy(&at) || blame_mpi(&at) || blame_cxx_abi(&at));
    if (at.query && !finding->cause_is_known)
        name_expected(&at, the_case->lost_by);
    copies_blame_preload(pass, finding, load->space, the_case->object);
}
