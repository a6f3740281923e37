#include "check/cure.h"

#include <string.h>

enum {
    LONGEST_LIST = 24
};

/* The plugins that want one definition. */
typedef struct side {
    const link_object *definer;
    size_t size;
} side;

static int compare_plugins(const void *a, const void *b)
{
    const size_t left = (*(check_plugin *const *)a)->number,
                 right = (*(check_plugin *const *)b)->number;
    return (left > right) - (left < right);
}

static void add_plugin(arena *memory, check_plugins *list, check_plugin *plugin)
{
    if (plugin && (!list->count || list->items[list->count - 1] != plugin))
        VEC_PUSH(memory, list, plugin);
}

static void make_set(check_plugins *list)
{
    VEC_SORT(list, compare_plugins);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kept || list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static const side *join_side(arena *memory, map *sides, map *members, const check_plugin *plugin,
                             const link_object *definer)
{
    side *own = map_get(sides, &definer->file, sizeof definer->file);
    if (!own && (own = ARENA_NEW(memory, side))) {
        own->definer = definer;
        map_put(memory, sides, &definer->file, sizeof definer->file, own);
    }
    const size_t member[] = {definer->file->number, plugin ? plugin->number : SIZE_MAX};
    if (own && map_add(memory, members, member, sizeof member))
        own->size += plugin ? 1 : CHECK_MOST_PLUGINS; /* the host cannot be left out */
    return own;
}

/* Between equals, keep the library and not the plugin that has borrowed its names. */
static const side *larger(const side *a, const side *b)
{
    if (!a || !b)
        return a ? a : b;
    if (a->size != b->size)
        return a->size > b->size ? a : b;
    return b->definer->loader && !a->definer->loader ? b : a;
}

/* Where siblings clash, one side may stay. */
static check_plugins all_but_one_side(arena *memory, const check_finding *finding)
{
    map sides = {0}, members = {0};
    const side *kept = NULL;
    VEC_EACH(one, &finding->cases) {
        kept = larger(kept, join_side(memory, &sides, &members, one->plugin, one->meant.object));
        kept = larger(kept, join_side(memory, &sides, &members, one->other, one->landed.object));
    }
    check_plugins others = {0};
    for (size_t i = 0; kept && i < finding->cases.count; i++) {
        const check_case *one = &finding->cases.items[i];
        if (one->meant.object->file != kept->definer->file || !one->other)
            add_plugin(memory, &others, one->plugin);
        if (one->landed.object->file != kept->definer->file)
            add_plugin(memory, &others, one->other);
    }
    make_set(&others);
    return others;
}

static bool is_between_siblings(const check_finding *finding)
{
    return finding->siblings.count && finding->rule != RULE_NEEDS_SIBLING;
}

/* The other rules record a sibling only as an example. */
static bool names_every_captor(const check_finding *finding)
{
    return finding->rule == RULE_SIBLING_CAPTURE;
}

void check_find_culprits(check_analysis *analysis, check_finding *finding)
{
    VEC_EACH(one, &finding->cases) {
        add_plugin(analysis->memory, &finding->plugins, one->plugin);
        add_plugin(analysis->memory, &finding->siblings, one->other);
    }
    make_set(&finding->plugins);
    make_set(&finding->siblings);
    finding->culprits = finding->plugins;
    if (!is_between_siblings(finding))
        return;
    const check_plugins others = all_but_one_side(analysis->memory, finding);
    if (others.count <= finding->plugins.count)
        finding->culprits = others;
    if (names_every_captor(finding) && finding->siblings.count < finding->culprits.count)
        finding->culprits = finding->siblings;
}

static bool all_marked(const check_plugins *plugins, const bool *left_out)
{
    VEC_EACH(plugin, plugins)
        if (!left_out[(*plugin)->number])
            return false;
    return true;
}

bool check_mark_culprits(const check_finding *finding, bool *left_out)
{
    if (!finding->culprits.count)
        return false;
    if (all_marked(&finding->plugins, left_out) ||
        (names_every_captor(finding) && all_marked(&finding->siblings, left_out)))
        return true;
    VEC_EACH(plugin, &finding->culprits)
        left_out[(*plugin)->number] = true;
    return true;
}

static const char *joined(arena *memory, string_vec *names, const char *prefix)
{
    text list = {.memory = memory};
    VEC_SORT(names, text_compare);
    for (size_t i = 0; i < names->count; i++)
        if (i == 0 || !text_equal(names->items[i], names->items[i - 1]))
            text_add(&list, "%s%s%s", i ? "," : "", prefix, names->items[i]);
    return text_string(&list);
}

/* One setting: a framework's list, or the host's one list for all of them. */
typedef struct draft {
    const check_framework *framework;
    map dropped;
    string_vec out, in;
} draft;

static void list_the_rest(arena *memory, draft *one)
{
    const component_list *list = &one->framework->list;
    const string_vec *known =
        list->names.count && !list->excludes ? &list->names : &one->framework->names;
    for (size_t i = 0; i < known->count && one->in.count <= LONGEST_LIST; i++)
        if (list_admits(list, known->items[i]) && !map_get_string(&one->dropped, known->items[i]))
            VEC_PUSH(memory, &one->in, known->items[i]);
}

/* A stronger list replaces a weaker one, so the new list must repeat the one in force. */
static void repeat_exclusions(arena *memory, draft *one)
{
    const component_list *list = &one->framework->list;
    const string_vec *known =
        list->excludes || !list->names.count ? &list->names : &one->framework->names;
    /* An unknown name on the command line is a slip; in a file it may be for another machine. */
    const bool typed = list->excludes && list->set && list->set->kind == SOURCE_COMMAND_LINE;
    for (size_t i = 0; i < known->count && one->out.count <= LONGEST_LIST; i++)
        if (!list_admits(list, known->items[i]) &&
            (!typed || is_among(known->items[i], &one->framework->names)))
            VEC_PUSH(memory, &one->out, known->items[i]);
}

static void spell_draft(const check_job *job, draft *one, check_exclusion *exclusion)
{
    arena *memory = job->memory;
    const check_preset *preset = job->preset;
    const component_list *list = &one->framework->list;
    if (list->set && list->set->kind == SOURCE_OVERRIDE_FILE)
        exclusion->overriding = list->set->place;
    repeat_exclusions(memory, one);
    if (!preset->list_variable &&
        ((list->names.count && !list->excludes) || one->out.count > LONGEST_LIST))
        list_the_rest(memory, one);
    const bool include = one->in.count > 0;
    string_vec *names = include ? &one->in : &one->out;
    if (names->count > LONGEST_LIST) {
        exclusion->too_long = true;
        return;
    }
    const char *name =
        preset->list_variable ? preset->list_variable
        : preset->variable_prefix
            ? text_format(memory, "%s_MCA_%s", preset->variable_prefix, one->framework->name)
            : one->framework->name;
    VEC_PUSH(memory, &exclusion->settings,
             text_format(memory, "%s=%s%s", name, include || preset->list_prefix ? "" : "^",
                         joined(memory, names, preset->list_prefix ? preset->list_prefix : "")));
}

static bool can_be_listed(const check_preset *preset, const check_plugin *plugin)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return plugin->framework && (preset->project || preset->list_variable) &&
           !plugin->name[strspn(plugin->name, plain)] &&
           !plugin->framework->name[strspn(plugin->framework->name, plain)];
}

check_exclusion check_spell_exclusion(const check_job *job, const check_plugins *left_out)
{
    arena *memory = job->memory;
    check_exclusion exclusion = {0};
    VEC(draft *) drafts = {0};
    map by_name = {0};
    VEC_EACH(slot, left_out) {
        check_plugin *plugin = *slot;
        if (!can_be_listed(job->preset, plugin)) {
            VEC_PUSH(memory, &exclusion.unlistable, plugin);
            continue;
        }
        const char *key = job->preset->list_variable ? "" : plugin->framework->name;
        draft *one = map_get_string(&by_name, key);
        if (!one && (one = ARENA_NEW(memory, draft)) && VEC_PUSH(memory, &drafts, one)) {
            one->framework = plugin->framework;
            map_put_string(memory, &by_name, key, one);
        }
        if (one && map_add(memory, &one->dropped, plugin->name, strlen(plugin->name)))
            VEC_PUSH(memory, &one->out, plugin->name);
    }
    for (size_t i = 0; i < drafts.count && i < LONGEST_LIST; i++)
        spell_draft(job, drafts.items[i], &exclusion);
    exclusion.too_long |= drafts.count > LONGEST_LIST || exclusion.unlistable.count > LONGEST_LIST;
    return exclusion;
}
