/* Captures by siblings, in any order.
 *
 * Whatever the order, a reference that the host leaves open lands in the first definition of some
 * plugin's tree: that tree's leader. And any plugin may come first. So a reference is at risk
 * exactly if some sibling that does not bring the referrer itself has a leader other than the
 * definition meant.
 *
 * Each victim needs one such leader as evidence and each leader one victim, not every pair. Both
 * lists are sorted so that a search passes over the entries of one library in a step, which keeps
 * the work linear when thousands of files clash. */
#include "check/contest.h"
#include "check/judge.h"

#include <string.h>

typedef struct party {
    check_plugin *plugin;
    link_definition definition; /* a leader; or for a victim, the one meant */
    const check_case *victim;
    size_t other_library;  /* the position of the next party with another library */
    size_t other_referrer; /* or with another referrer */
} party;

typedef VEC(party) party_vec;

static bool brings(const check_plugin *plugin, const link_object *object)
{
    const link_load *load = plugin->load;
    return map_get(&load->by_file, &object->file, sizeof object->file) ||
           (object->loader && map_get_string(&load->by_name, check_identity_of(object)));
}

static size_t referrer_of(const party *one)
{
    return one->victim ? one->victim->object->file->number : 0;
}

static int compare_parties(const void *a, const void *b)
{
    const party *left = a, *right = b;
    const int order = strcmp(check_identity_of(left->definition.object),
                             check_identity_of(right->definition.object));
    if (order)
        return order;
    if (referrer_of(left) != referrer_of(right))
        return referrer_of(left) < referrer_of(right) ? -1 : 1;
    return (left->plugin->number > right->plugin->number) -
           (left->plugin->number < right->plugin->number);
}

static bool same_library(const party *a, const party *b)
{
    return text_equal(check_identity_of(a->definition.object),
                      check_identity_of(b->definition.object));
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
static bool is_harmless_to_all(const check_contest *contest, const Elf64_Sym *const kinds[2],
                               const Elf64_Sym *symbol)
{
    return (!kinds[0] || check_is_vague_linkage(contest->query.name, kinds[0], symbol)) &&
           (!kinds[1] || check_is_vague_linkage(contest->query.name, kinds[1], symbol));
}

static party_vec find_leaders(check_analysis *analysis, const check_contest *contest,
                              bool exposed_only)
{
    arena *memory = analysis->memory;
    map firsts = {0};
    VEC_EACH(definer, &contest->definers)
        VEC_EACH(use, check_index_uses(analysis->index, definer->file)) {
            if (exposed_only && !link_scope_has(&use->plugin->exposed, use->object))
                continue;
            const check_use *first = map_get(&firsts, &use->plugin, sizeof use->plugin);
            if (!first || use->position < first->position)
                map_put(memory, &firsts, &use->plugin, sizeof use->plugin, use);
        }

    const Elf64_Sym *kinds[2] = {0};
    VEC_EACH(victim, &contest->victims)
        kinds[ELF64_ST_BIND(victim->meant.symbol->st_info) == STB_GLOBAL] = victim->meant.symbol;
    const bool mixed = check_index_is_mixed(analysis->index, &contest->query);
    party_vec leaders = {0};
    VEC_EACH(definer, &contest->definers)
        VEC_EACH(use, check_index_uses(analysis->index, definer->file))
            if (map_get(&firsts, &use->plugin, sizeof use->plugin) == use &&
                (mixed || !is_harmless_to_all(contest, kinds, definer->symbol)))
                VEC_PUSH(
                    memory, &leaders,
                    (party){.plugin = use->plugin, .definition = {use->object, definer->symbol}});
    arrange(&leaders);
    return leaders;
}

static bool links(check_analysis *analysis, const check_case *victim, const link_file *file)
{
    link_object *referrer =
        map_get(&victim->plugin->load->by_file, &victim->object->file, sizeof file);
    return link_scope_member(link_closure(&analysis->job->world, referrer), file) != NULL;
}

static check_rule judge_pair(check_analysis *analysis, const party *victim, const party *leader)
{
    const check_case *one = victim->victim;
    if (brings(leader->plugin, one->object) ||
        check_is_harmless(one->object, one->subject, one->meant, leader->definition))
        return RULE_NONE;
    return links(analysis, one, leader->definition.object->file) ? RULE_SHADOWED
                                                                 : RULE_SIBLING_CAPTURE;
}

static void record(check_analysis *analysis, check_rule rule, const party *victim,
                   const party *leader, check_modes modes)
{
    check_case one = *victim->victim;
    one.other = leader->plugin;
    one.landed = leader->definition;
    one.modes = modes;
    check_record_clash(analysis, rule, one);
}

/* A leader among the victim's own dependencies is only a warning, so the search goes on past it. */
static bool find_captor(check_analysis *analysis, const party *victim, const party *end,
                        const party_vec *leaders, check_modes modes)
{
    for (size_t i = 0; i < leaders->count;) {
        const party *leader = &leaders->items[i];
        const bool same = same_library(victim, leader);
        const check_rule rule = same ? RULE_NONE : judge_pair(analysis, victim, leader);
        for (const party *alike = victim; rule && alike < end; alike++)
            record(analysis, rule, alike, leader, modes);
        if (rule == RULE_SIBLING_CAPTURE)
            return true;
        i = same || rule ? leader->other_library : i + 1;
    }
    return false;
}

static void find_victim(check_analysis *analysis, const party *leader, const party_vec *victims,
                        check_modes modes)
{
    for (size_t i = 0; i < victims->count;) {
        const party *victim = &victims->items[i];
        const bool same = same_library(victim, leader);
        if (!same && judge_pair(analysis, victim, leader) == RULE_SIBLING_CAPTURE) {
            record(analysis, RULE_SIBLING_CAPTURE, victim, leader, modes);
            return;
        }
        i = same ? victim->other_library : victim->other_referrer;
    }
}

static bool find_captures(check_analysis *analysis, const check_contest *contest,
                          const party_vec *victims, check_modes modes)
{
    const party_vec leaders = find_leaders(analysis, contest, modes & IN_LOCAL);
    bool found = false;
    for (size_t i = 0; i < victims->count; i = victims->items[i].other_referrer)
        found |= find_captor(analysis, &victims->items[i],
                             victims->items + victims->items[i].other_referrer, &leaders, modes);
    for (size_t i = 0; found && i < leaders.count; i++)
        find_victim(analysis, &leaders.items[i], victims, modes);
    return found;
}

/* A library that calls back into the plugin that brings it is relocated once, so with two such
 * plugins it calls the first on behalf of both. */
static void find_shared_callbacks(check_analysis *analysis, const party_vec *victims)
{
    map firsts = {0};
    VEC_EACH(victim, victims) {
        const check_case *one = victim->victim;
        const party *first = map_get(&firsts, &one->object->file, sizeof one->object->file);
        if (links(analysis, one, one->meant.object->file))
            continue;
        if (!first) {
            map_put(analysis->memory, &firsts, &one->object->file, sizeof one->object->file,
                    victim);
        } else if (!same_library(first, victim) &&
                   !check_is_harmless(one->object, one->subject, one->meant, first->definition)) {
            record(analysis, RULE_SIBLING_CAPTURE, victim, first, IN_ONE_NAMESPACE);
            record(analysis, RULE_SIBLING_CAPTURE, first, victim, IN_ONE_NAMESPACE);
        }
    }
}

void check_siblings(check_analysis *analysis, const check_contest *contest)
{
    party_vec victims = {0};
    VEC_EACH(one, &contest->victims)
        VEC_PUSH(analysis->memory, &victims,
                 (party){.plugin = one->plugin, .definition = one->meant, .victim = one});
    arrange(&victims);
    find_shared_callbacks(analysis, &victims);
    if (!find_captures(analysis, contest, &victims, IN_ONE_NAMESPACE) ||
        analysis->job->mode == MCALOAD_MODE_GLOBAL)
        find_captures(analysis, contest, &victims, IN_GLOBAL);
}
