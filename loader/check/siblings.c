/* In any order, a reference that the host does not satisfy lands in the first definition in some
 * plugin's tree, and any plugin may be loaded first. So the possible captors of a name are the
 * first definitions of the trees. A reference is at risk exactly if one of them is not the
 * definition meant, and belongs to a sibling that does not load the referrer itself.
 *
 * A report needs one captor for each reference and one reference for each captor, not every pair.
 * Both lists are sorted by library so that a search skips a library in one step, which keeps the
 * work linear when thousands of files clash. */
#include "check/siblings.h"

#include "rules/capture.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"
#include "rules/evidence/string_abi.h"

enum {
    MOST_TWINS = 16
};

/* One side of a possible capture: a reference, or a captor. */
typedef struct side {
    process_group *plugins;      /* whose trees have the reference, or have the captor first */
    ldso_definition definition;  /* the one that the reference means, or the captor's */
    const rule_binding *binding; /* NULL for a captor */
    size_t next_library;         /* the index of the next side whose definition is elsewhere */
    size_t next_referrer;        /* likewise, or whose referrer is another file */
} side;

typedef VEC(side) sides;

typedef struct sibling_search {
    rules_pass *pass;
    const contested_name *name;
    const name_use **first_definers; /* by plugin number; all NULL outside list_captors() */
    map without_referrer;            /* caches plugins_without() */
} sibling_search;

static bool loads(const process_plugin *plugin, const ldso_object *object)
{
    const ldso_load *load = plugin->load;
    return map_get(&load->by_file, &object->file, sizeof object->file) ||
           (object->loader && map_get_string(&load->by_name, process_identity_of(object)));
}

/* Returns the plugins of the group that do not load the referrer, or NULL if all do. */
static process_group *plugins_without(sibling_search *search, process_group *group,
                                      const ldso_object *referrer)
{
    arena *memory = search->pass->memory;
    if (!group->older)
        return loads(group->newest, referrer) ? NULL : group;
    const void *const key[] = {group, referrer->file};
    bool fresh;
    process_group **cached =
        map_obtain(memory, &search->without_referrer, key, sizeof key, sizeof *cached, &fresh);
    if (!fresh)
        return cached ? *cached : NULL;
    process_plugins backwards = {0};
    GROUP_EACH(member, group)
        if (!loads(member->newest, referrer))
            VEC_PUSH(memory, &backwards, member->newest);
    while (backwards.count)
        *cached = process_group_add(memory, *cached, backwards.items[--backwards.count]);
    return *cached;
}

static size_t referrer_of(const side *item)
{
    return item->binding ? item->binding->facts.object->file->number : 0;
}

static const char *library_of(const side *item)
{
    return process_identity_of(item->definition.object);
}

static bool same_library(const side *a, const side *b)
{
    return text_equal(library_of(a), library_of(b));
}

static int compare_sides(const void *a, const void *b)
{
    const side *left = a, *right = b;
    const int order = strcmp(library_of(left), library_of(right));
    if (order)
        return order;
    if (referrer_of(left) != referrer_of(right))
        return referrer_of(left) < referrer_of(right) ? -1 : 1;
    return (left->plugins->oldest->number > right->plugins->oldest->number) -
           (left->plugins->oldest->number < right->plugins->oldest->number);
}

/* Sorts by library and then by referrer, and sets the indexes that skip each run. */
static void sort_sides(sides *list)
{
    VEC_SORT(list, compare_sides);
    for (size_t i = list->count; i-- > 0;) {
        side *item = &list->items[i], *next = item + 1;
        const bool same = i + 1 < list->count && same_library(item, next);
        item->next_library = same ? next->next_library : i + 1;
        item->next_referrer =
            same && referrer_of(item) == referrer_of(next) ? next->next_referrer : i + 1;
    }
}

/* Whether the symbol is only another copy of the C++ entity that the references mean. `meant` has
 * an example of what they mean that is not STB_GLOBAL, and one that is; either may be NULL. */
static bool is_harmless_copy(const char *name, const Elf64_Sym *const meant[2],
                             const Elf64_Sym *symbol)
{
    return !harmless_only_if_alike(name, symbol) &&
           (!meant[0] || harmless_is_vague_linkage(name, meant[0], symbol)) &&
           (!meant[1] || harmless_is_vague_linkage(name, meant[1], symbol));
}

/* Finds the first object in each plugin's tree that defines the name. Under RTLD_LOCAL only the
 * objects that the plugin makes global anyway count. */
static void find_first_definers(sibling_search *search, process_modes modes)
{
    VEC_EACH(definer, &search->name->definers)
        VEC_EACH(use, name_index_uses(search->pass->process->index, definer->file)) {
            const name_use **first = &search->first_definers[use->plugin->number];
            if (((!(modes & IN_LOCAL) && !use->plugin->stays_local) ||
                 ldso_scope_has(&use->plugin->exposed, use->object)) &&
                (!*first || use->position < (*first)->position))
                *first = use;
        }
}

/* Returns each definition that is first in some tree and could do harm, with those plugins. */
static sides list_captors(sibling_search *search, const sides *references, process_modes modes)
{
    arena *memory = search->pass->memory;
    name_index *index = search->pass->process->index;
    const elf_query *query = &search->name->query;
    const Elf64_Sym *meant[2] = {0};
    VEC_EACH(reference, references)
        meant[ELF64_ST_BIND(reference->definition.symbol->st_info) == STB_GLOBAL] =
            reference->definition.symbol;
    const bool mixed = name_index_is_mixed(index, query) || string_abi_is_mixed(search->pass);
    find_first_definers(search, modes);
    sides captors = {0};
    VEC_EACH(definer, &search->name->definers) {
        side captor = {0};
        VEC_EACH(use, name_index_uses(index, definer->file)) {
            if (search->first_definers[use->plugin->number] != use)
                continue;
            search->first_definers[use->plugin->number] = NULL;
            captor.plugins = process_group_add(memory, captor.plugins, use->plugin);
            if (!captor.definition.object)
                captor.definition = (ldso_definition){use->object, definer->symbol};
        }
        if (captor.plugins && (mixed || !is_harmless_copy(query->name, meant, definer->symbol)))
            VEC_PUSH(memory, &captors, captor);
    }
    sort_sides(&captors);
    return captors;
}

/* Has the rules judge the reference as landing in `landed`, because one of `earlier` was loaded
 * first. Returns true if that is a capture and no other captor could be worse. */
static bool try_landing(rules_pass *pass, const side *reference, ldso_definition landed,
                        process_group *earlier, process_modes modes)
{
    rule_binding binding = *reference->binding;
    ldso_object *in_sibling = ldso_scope_member(&earlier->oldest->reach, landed.object->file);
    binding.facts.landed =
        (ldso_definition){in_sibling ? in_sibling : landed.object, landed.symbol};
    binding.facts.sibling = earlier->oldest;
    binding.facts.siblings = earlier;
    binding.facts.modes = modes;
    binding.link.landed = binding.facts.landed;
    return capture_try(pass, &binding);
}

/* A sibling that loads the referrer has relocated it in its own tree, so only the rest count. */
static bool try_captor(sibling_search *search, const side *reference, const side *captor,
                       process_modes modes)
{
    process_group *earlier =
        plugins_without(search, captor->plugins, reference->binding->facts.object);
    return earlier && try_landing(search->pass, reference, captor->definition, earlier, modes);
}

/* Tries each captor on one referrer's references, from `first` to before `end`. Returns the first
 * captor than which none could be worse, or NULL. Milder ones are recorded on the way. */
static const side *find_captor(sibling_search *search, const side *first, const side *end,
                               const sides *captors, process_modes modes)
{
    for (size_t i = 0; i < captors->count;) {
        const side *captor = &captors->items[i];
        const bool same = same_library(first, captor);
        bool captured = false;
        for (const side *reference = first; !same && reference < end; reference++)
            captured |= try_captor(search, reference, captor, modes);
        if (captured)
            return captor;
        i = same ? captor->next_library : i + 1;
    }
    return NULL;
}

/* Tries the captor on one reference of each referrer, until try_captor() succeeds. */
static void find_reference(sibling_search *search, const side *captor, const sides *references,
                           process_modes modes)
{
    for (size_t i = 0; i < references->count;) {
        const side *reference = &references->items[i];
        const bool same = same_library(reference, captor);
        if (!same && try_captor(search, reference, captor, modes))
            return;
        i = same ? reference->next_library : reference->next_referrer;
    }
}

/* Returns the captors without the later twins of the first. A twin never ends find_captor(), so
 * thousands of them would make the search quadratic. */
static sides drop_twins(const sibling_search *search, const sides *captors)
{
    if (captors->count <= MOST_TWINS)
        return *captors;
    sides kept = {0};
    for (size_t i = 0; i < captors->count; i++)
        if (i < MOST_TWINS ||
            !evidence_shows_twins(search->pass, search->name->query.name,
                                  captors->items[i].definition, captors->items[0].definition))
            VEC_PUSH(search->pass->memory, &kept, captors->items[i]);
    sort_sides(&kept);
    return kept;
}

/* Finds a captor for each referrer. If any has one, also finds a reference for each remaining
 * captor, so that the report names them all, and returns true. */
static bool find_captures(sibling_search *search, const sides *references, process_modes modes)
{
    arena *memory = search->pass->memory;
    const sides captors = list_captors(search, references, modes);
    const sides distinct =
        modes & 1U << search->pass->process->mode ? drop_twins(search, &captors) : captors;
    map reported = {0};
    bool found = false;
    for (size_t i = 0; i < references->count; i = references->items[i].next_referrer) {
        const side *end = references->items + references->items[i].next_referrer;
        const side *captor = find_captor(search, &references->items[i], end, &distinct, modes);
        if (captor)
            map_add(memory, &reported, &captor->definition.symbol, sizeof(Elf64_Sym *));
        found |= captor != NULL;
    }
    VEC_EACH(captor, &captors)
        if (found && map_add(memory, &reported, &captor->definition.symbol, sizeof(Elf64_Sym *)))
            find_reference(search, captor, references, modes);
    return found;
}

/* Finds libraries that call back into whichever plugin loads them. A library is relocated once, so
 * with two such plugins it calls the first on behalf of both. */
static void find_shared_callbacks(rules_pass *pass, const sides *references)
{
    map first_by_referrer = {0};
    VEC_EACH(reference, references) {
        const rule_binding *binding = reference->binding;
        const ldso_definition landed = binding->facts.landed;
        const ldso_file *library = binding->facts.object->file;
        if (ldso_closure_has(pass->process->world, binding->link.referrer, landed.object->file))
            continue;
        const side *first = map_get(&first_by_referrer, &library, sizeof library);
        if (!first) {
            map_put(pass->memory, &first_by_referrer, &library, sizeof library, reference);
        } else if (!same_library(first, reference)) {
            try_landing(pass, reference, first->binding->facts.landed, first->plugins,
                        IN_ONE_NAMESPACE);
            try_landing(pass, first, landed, reference->plugins, IN_ONE_NAMESPACE);
        }
    }
}

/* Returns the definition that a reference means. A strong one in the plugin's tree is taken to
 * override a weak one on purpose. */
static ldso_definition definition_meant(const rule_case *facts)
{
    const bool overridden = !facts->meant.object || (elf_symbol_is_weak(facts->meant.symbol) &&
                                                     !elf_symbol_is_weak(facts->landed.symbol));
    return overridden ? facts->landed : facts->meant;
}

static void search_name(sibling_search *search)
{
    rules_pass *pass = search->pass;
    sides references = {0};
    VEC_EACH(binding, &search->name->bindings)
        VEC_PUSH(pass->memory, &references,
                 (side){.plugins = (*binding)->facts.plugins,
                        .definition = definition_meant(&(*binding)->facts),
                        .binding = *binding});
    sort_sides(&references);
    find_shared_callbacks(pass, &references);
    /* With RTLD_DEEPBIND a plugin's own tree comes before every sibling. */
    if (pass->process->habits.deepbind)
        return;
    /* Captures that happen even under RTLD_LOCAL come first, then those that need RTLD_GLOBAL. */
    if (!find_captures(search, &references, IN_ONE_NAMESPACE) ||
        pass->process->mode == MCALOAD_MODE_GLOBAL)
        find_captures(search, &references, IN_GLOBAL);
}

void siblings_find_captures(rules_pass *pass, const contested_names *names)
{
    sibling_search search = {
        .pass = pass,
        .first_definers = ARENA_ARRAY(pass->memory, const name_use *, pass->process->numbered)};
    VEC_EACH(name, names) {
        search.name = *name;
        if ((*name)->bindings.count && !pass->memory->failed)
            search_name(&search);
    }
}
