#include "rules/engine/culprits.h"

/* A union of groups. The same few groups are added over and over, so each is walked only once. */
typedef struct plugin_set {
    process_plugins members;
    map groups;
} plugin_set;

/* One side of a clash: the plugins that want the definitions of one file. */
typedef struct side {
    const ldso_object *definer;
    plugin_set wanting;
    bool has_host; /* the host is on this side, and cannot be left out */
} side;

typedef struct sides {
    map by_file;
    VEC(side *) list;
} sides;

static int compare_plugins(const void *a, const void *b)
{
    const size_t left = (*(process_plugin *const *)a)->number,
                 right = (*(process_plugin *const *)b)->number;
    return (left > right) - (left < right);
}

static void add_group(arena *memory, plugin_set *set, const process_group *group)
{
    for (; group && map_add(memory, &set->groups, &group, sizeof group); group = group->older)
        VEC_PUSH(memory, &set->members, group->newest);
}

/* Sorts the members, drops duplicates, and returns the rest. */
static process_plugins members_of(plugin_set *set)
{
    process_plugins *list = &set->members;
    VEC_SORT(list, compare_plugins);
    VEC_KEEP(plugin, list, plugin == list->items || *plugin != plugin[-1]);
    return *list;
}

static void join_side(arena *memory, sides *all, const process_group *group,
                      const ldso_object *definer)
{
    side *own =
        map_obtain(memory, &all->by_file, &definer->file, sizeof definer->file, sizeof *own, NULL);
    if (!own)
        return;
    if (!own->definer)
        VEC_PUSH(memory, &all->list, own);
    own->definer = own->definer ? own->definer : definer;
    own->has_host |= !group;
    add_group(memory, &own->wanting, group);
}

/* Whether to keep side `a` rather than `b`. Between equals, a library is kept rather than the
 * plugin that has borrowed its names. */
static bool outweighs(const side *a, const side *b)
{
    if (a->has_host != b->has_host)
        return a->has_host;
    if (a->wanting.members.count != b->wanting.members.count)
        return a->wanting.members.count > b->wanting.members.count;
    return a->definer->loader && !b->definer->loader;
}

/* Returns the plugins to exclude so that only the weightiest side of a clash stays. */
static process_plugins all_but_one_side(arena *memory, const rule_finding *finding)
{
    sides all = {0};
    VEC_EACH(the_case, &finding->cases) {
        join_side(memory, &all, the_case->plugins, the_case->meant.object);
        join_side(memory, &all, the_case->siblings, the_case->landed.object);
    }
    const side *kept = NULL;
    VEC_EACH(each, &all.list) {
        members_of(&(*each)->wanting);
        kept = !kept || outweighs(*each, kept) ? *each : kept;
    }
    plugin_set rest = {0};
    for (size_t i = 0; kept && !memory->failed && i < finding->cases.count; i++) {
        const rule_case *the_case = &finding->cases.items[i];
        if (the_case->meant.object->file != kept->definer->file || !the_case->sibling)
            add_group(memory, &rest, the_case->plugins);
        if (the_case->landed.object->file != kept->definer->file)
            add_group(memory, &rest, the_case->siblings);
    }
    return members_of(&rest);
}

void culprits_find(arena *memory, rule_finding *finding)
{
    plugin_set plugins = {0}, siblings = {0};
    VEC_EACH(the_case, &finding->cases) {
        add_group(memory, &plugins, the_case->plugins);
        add_group(memory, &siblings, the_case->siblings);
    }
    finding->culprits = finding->plugins = members_of(&plugins);
    finding->siblings = members_of(&siblings);
    if (!finding->siblings.count || finding->rule->spares_siblings)
        return;
    const process_plugins rest = all_but_one_side(memory, finding);
    if (rest.count <= finding->plugins.count)
        finding->culprits = rest;
    if (finding->rule->names_every_captor && finding->siblings.count < finding->culprits.count)
        finding->culprits = finding->siblings;
}

static bool all_marked(const process_plugins *plugins, const bool *left_out)
{
    VEC_EACH(plugin, plugins)
        if (!left_out[(*plugin)->number])
            return false;
    return true;
}

bool culprits_mark(const rule_finding *finding, bool *left_out)
{
    if (!finding->culprits.count)
        return false;
    if (all_marked(&finding->plugins, left_out) ||
        (finding->rule->names_every_captor && all_marked(&finding->siblings, left_out)))
        return true;
    VEC_EACH(plugin, &finding->culprits)
        left_out[(*plugin)->number] = true;
    return true;
}
