/* Whatever the order, a reference that the host leaves open lands in the first definition of some
 * plugin's tree: that tree's leader. And any plugin may come first. So a reference is at risk
 * exactly if some sibling that does not bring the referrer itself has a leader other than the
 * definition meant.
 *
 * Each victim needs one such leader as evidence and each leader one victim, not every pair. Both
 * lists are sorted so that a search passes over the entries of one library in a step, which keeps
 * the work linear when thousands of files clash. */
#include "check/siblings.h"

#include "rules/capture.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/string_abi.h"

#include <string.h>

typedef struct party {
    process_group *plugins;
    ldso_definition definition; /* a leader; or for a victim, the one meant */
    const rule_binding *victim;
    size_t other_library;  /* the position of the next party with another library */
    size_t other_referrer; /* or with another referrer */
} party;

typedef VEC(party) party_vec;

siblings_search siblings_begin(rules_pass *pass)
{
    return (siblings_search){
        .pass = pass,
        .firsts = ARENA_ARRAY(pass->memory, const process_use *, pass->process->numbered)};
}

static bool brings(const process_plugin *plugin, const ldso_object *object)
{
    const ldso_load *load = plugin->load;
    return map_get(&load->by_file, &object->file, sizeof object->file) ||
           (object->loader && map_get_string(&load->by_name, process_identity_of(object)));
}

/* Those of a group that do not bring the object. */
static process_group *strangers_to(siblings_search *search, process_group *group,
                                   const ldso_object *object)
{
    arena *memory = search->pass->memory;
    if (!group->older)
        return brings(group->newest, object) ? NULL : group;
    const void *const key[] = {group, object->file};
    process_group **known = map_get(&search->strangers, key, sizeof key);
    if (known || !(known = ARENA_NEW(memory, process_group *)))
        return known ? *known : NULL;
    process_plugins backwards = {0};
    GROUP_EACH(member, group)
        if (!brings(member->newest, object))
            VEC_PUSH(memory, &backwards, member->newest);
    while (backwards.count)
        *known = process_group_add(memory, *known, backwards.items[--backwards.count]);
    map_put(memory, &search->strangers, key, sizeof key, known);
    return *known;
}

static size_t referrer_of(const party *one)
{
    return one->victim ? one->victim->facts.object->file->number : 0;
}

static int compare_parties(const void *a, const void *b)
{
    const party *left = a, *right = b;
    const int order = strcmp(process_identity_of(left->definition.object),
                             process_identity_of(right->definition.object));
    if (order)
        return order;
    if (referrer_of(left) != referrer_of(right))
        return referrer_of(left) < referrer_of(right) ? -1 : 1;
    return (left->plugins->oldest->number > right->plugins->oldest->number) -
           (left->plugins->oldest->number < right->plugins->oldest->number);
}

static bool same_library(const party *a, const party *b)
{
    return text_equal(process_identity_of(a->definition.object),
                      process_identity_of(b->definition.object));
}

static void arrange(party_vec *parties)
{
    VEC_SORT(parties, compare_parties);
    for (size_t i = parties->count; i-- > 0;) {
        party *one = &parties->items[i];
        const bool same = i + 1 < parties->count && same_library(one, one + 1);
        one->other_library = same ? one[1].other_library : i + 1;
        one->other_referrer =
            same && referrer_of(one) == referrer_of(one + 1) ? one[1].other_referrer : i + 1;
    }
}

/* Whether a definition is only another copy of what every victim means. */
static bool is_harmless_to_all(const siblings_dispute *dispute, const Elf64_Sym *const kinds[2],
                               const Elf64_Sym *symbol)
{
    return !harmless_only_if_alike(dispute->query.name, symbol) &&
           (!kinds[0] || harmless_is_vague_linkage(dispute->query.name, kinds[0], symbol)) &&
           (!kinds[1] || harmless_is_vague_linkage(dispute->query.name, kinds[1], symbol));
}

static void mark_firsts(siblings_search *search, const siblings_dispute *dispute, bool exposed_only)
{
    VEC_EACH(definer, &dispute->definers)
        VEC_EACH(use, name_index_uses(search->pass->process->index, definer->file)) {
            const process_use **first = &search->firsts[use->plugin->number];
            if ((!exposed_only || ldso_scope_has(&use->plugin->exposed, use->object)) &&
                (!*first || use->position < (*first)->position))
                *first = use;
        }
}

static party_vec find_leaders(siblings_search *search, const siblings_dispute *dispute,
                              const party_vec *victims, bool exposed_only)
{
    arena *memory = search->pass->memory;
    name_index *index = search->pass->process->index;
    const Elf64_Sym *kinds[2] = {0};
    VEC_EACH(victim, victims)
        kinds[ELF64_ST_BIND(victim->definition.symbol->st_info) == STB_GLOBAL] =
            victim->definition.symbol;
    const bool mixed =
        name_index_is_mixed(index, &dispute->query) || string_abi_is_mixed(search->pass);
    mark_firsts(search, dispute, exposed_only);
    party_vec leaders = {0};
    VEC_EACH(definer, &dispute->definers) {
        party leader = {0};
        VEC_EACH(use, name_index_uses(index, definer->file)) {
            if (search->firsts[use->plugin->number] != use)
                continue;
            search->firsts[use->plugin->number] = NULL;
            leader.plugins = process_group_add(memory, leader.plugins, use->plugin);
            if (!leader.definition.object)
                leader.definition = (ldso_definition){use->object, definer->symbol};
        }
        if (leader.plugins && (mixed || !is_harmless_to_all(dispute, kinds, definer->symbol)))
            VEC_PUSH(memory, &leaders, leader);
    }
    arrange(&leaders);
    return leaders;
}

/* Whether it is an error for the victim to land there, because one of `first` came first. */
static bool try_landing(rules_pass *pass, const party *victim, ldso_definition landed,
                        process_group *first, process_modes modes)
{
    rule_binding binding = *victim->victim;
    ldso_object *theirs = ldso_scope_member(&first->oldest->reach, landed.object->file);
    binding.facts.landed = (ldso_definition){theirs ? theirs : landed.object, landed.symbol};
    binding.facts.other = first->oldest;
    binding.facts.others = first;
    binding.facts.modes = modes;
    binding.link.landed = binding.facts.landed;
    return capture_try(pass, &binding);
}

static bool try_leader(siblings_search *search, const party *victim, const party *leader,
                       process_modes modes)
{
    process_group *first = strangers_to(search, leader->plugins, victim->victim->facts.object);
    return first && try_landing(search->pass, victim, leader->definition, first, modes);
}

/* A leader that makes for less than an error does not end the search. Gives that which does. */
static const party *find_captor(siblings_search *search, const party *victim, const party *end,
                                const party_vec *leaders, process_modes modes)
{
    for (size_t i = 0; i < leaders->count;) {
        const party *leader = &leaders->items[i];
        const bool same = same_library(victim, leader);
        bool captured = false;
        for (const party *alike = victim; !same && alike < end; alike++)
            captured |= try_leader(search, alike, leader, modes);
        if (captured)
            return leader;
        i = same ? leader->other_library : i + 1;
    }
    return NULL;
}

static void find_victim(siblings_search *search, const party *leader, const party_vec *victims,
                        process_modes modes)
{
    for (size_t i = 0; i < victims->count;) {
        const party *victim = &victims->items[i];
        const bool same = same_library(victim, leader);
        if (!same && try_leader(search, victim, leader, modes))
            return;
        i = same ? victim->other_library : victim->other_referrer;
    }
}

/* Twins are no error, so they would never end a search. Of a crowd of them, a few speak for all. */
static party_vec thin_out_twins(rules_pass *pass, const char *name, const party_vec *leaders)
{
    enum {
        FEW = 16
    };
    if (leaders->count <= FEW)
        return *leaders;
    party_vec rest = {0};
    for (size_t i = 0; i < leaders->count; i++)
        if (i < FEW || !evidence_shows_twins(pass, name, leaders->items[i].definition,
                                             leaders->items[0].definition))
            VEC_PUSH(pass->memory, &rest, leaders->items[i]);
    arrange(&rest);
    return rest;
}

static bool find_captures(siblings_search *search, const siblings_dispute *dispute,
                          const party_vec *victims, process_modes modes)
{
    const party_vec leaders = find_leaders(search, dispute, victims, modes & IN_LOCAL);
    const party_vec unlike = modes & 1U << search->pass->process->mode
                                 ? thin_out_twins(search->pass, dispute->query.name, &leaders)
                                 : leaders;
    map named = {0};
    bool found = false;
    for (size_t i = 0; i < victims->count; i = victims->items[i].other_referrer) {
        const party *captor =
            find_captor(search, &victims->items[i],
                        victims->items + victims->items[i].other_referrer, &unlike, modes);
        if (captor)
            map_add(search->pass->memory, &named, &captor->definition.symbol,
                    sizeof captor->definition.symbol);
        found |= captor != NULL;
    }
    VEC_EACH(leader, &leaders)
        if (found && map_add(search->pass->memory, &named, &leader->definition.symbol,
                             sizeof leader->definition.symbol))
            find_victim(search, leader, victims, modes);
    return found;
}

/* A library that calls back into the plugin that brings it is relocated once, so with two such
 * plugins it calls the first on behalf of both. */
static void find_shared_callbacks(rules_pass *pass, const party_vec *victims)
{
    map firsts = {0};
    VEC_EACH(victim, victims) {
        const rule_binding *binding = victim->victim;
        const ldso_definition landed = binding->facts.landed;
        const ldso_file *library = binding->facts.object->file;
        if (ldso_closure_has(pass->process->world, binding->link.referrer, landed.object->file))
            continue;
        const party *first = map_get(&firsts, &library, sizeof library);
        if (!first) {
            map_put(pass->memory, &firsts, &library, sizeof library, victim);
        } else if (!same_library(first, victim)) {
            try_landing(pass, victim, first->victim->facts.landed, first->plugins,
                        IN_ONE_NAMESPACE);
            try_landing(pass, first, landed, victim->plugins, IN_ONE_NAMESPACE);
        }
    }
}

void siblings_settle(siblings_search *search, const siblings_dispute *dispute)
{
    rules_pass *pass = search->pass;
    party_vec victims = {0};
    VEC_EACH(slot, &dispute->victims) {
        const rule_case *facts = &(*slot)->facts;
        const bool overridden = !facts->meant.object || elf_symbol_is_weak(facts->meant.symbol);
        VEC_PUSH(pass->memory, &victims,
                 (party){.plugins = facts->plugins,
                         .definition = overridden && !elf_symbol_is_weak(facts->landed.symbol)
                                           ? facts->landed
                                       : facts->meant.object ? facts->meant
                                                             : facts->landed,
                         .victim = *slot});
    }
    arrange(&victims);
    find_shared_callbacks(pass, &victims);
    /* With RTLD_DEEPBIND a plugin's own tree comes before every sibling. */
    if (pass->process->habits.deepbind)
        return;
    if (!find_captures(search, dispute, &victims, IN_ONE_NAMESPACE) ||
        pass->process->mode == MCALOAD_MODE_GLOBAL)
        find_captures(search, dispute, &victims, IN_GLOBAL);
}
