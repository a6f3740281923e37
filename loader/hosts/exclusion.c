#include "hosts/exclusion.h"

#include "hosts/list_variable.h"
#include "rules/engine/phrase.h"

#include <string.h>

enum {
    LONGEST_LIST = 24
};

static const char *joined(arena *memory, string_vec *names)
{
    text list = {.memory = memory};
    VEC_SORT(names, text_compare);
    for (size_t i = 0; i < names->count; i++)
        if (i == 0 || !text_equal(names->items[i], names->items[i - 1]))
            text_add(&list, "%s%s", i ? "," : "", names->items[i]);
    return text_string(&list);
}

/* A framework's list. */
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

static void spell_draft(const check_target *target, draft *one, check_exclusion *exclusion)
{
    arena *memory = target->memory;
    const check_preset *preset = target->preset;
    const component_list *list = &one->framework->list;
    if (list->set && list->set->kind == SOURCE_OVERRIDE_FILE)
        exclusion->overriding = list->set->place;
    repeat_exclusions(memory, one);
    /* A new include list would also drop what another host has built in. */
    if ((list->names.count && !list->excludes) ||
        (one->out.count > LONGEST_LIST && !preset->variable_prefix))
        list_the_rest(memory, one);
    const bool include = one->in.count > 0;
    string_vec *names = include ? &one->in : &one->out;
    if (names->count > LONGEST_LIST) {
        exclusion->too_long = true;
        return;
    }
    /* Where a list has two names, the one in force may outrank the other. */
    const char *name = list->set ? list->set->name : one->framework->name;
    VEC_PUSH(memory, &exclusion->settings,
             text_format(memory, "%s%s%s=%s%s",
                         preset->variable_prefix ? preset->variable_prefix : "",
                         preset->variable_prefix ? "_MCA_" : "", name, include ? "" : "^",
                         joined(memory, names)));
}

static void spell_variable(const check_target *target, const check_plugins *left_out,
                           check_exclusion *exclusion)
{
    const char *value = variable_spell(target, left_out, LONGEST_LIST);
    exclusion->too_long |= !value;
    if (value)
        VEC_PUSH(target->memory, &exclusion->settings,
                 text_format(target->memory, value[strcspn(value, "*?[")] ? "%s='%s'" : "%s=%s",
                             target->preset->list_variable, value));
}

static bool can_be_listed(const check_plugin *plugin)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return plugin->framework && !plugin->name[strspn(plugin->name, plain)] &&
           !plugin->framework->name[strspn(plugin->framework->name, plain)];
}

check_exclusion exclusion_spell(const check_target *target, const process_plugins *left_out)
{
    arena *memory = target->memory;
    check_exclusion exclusion = {0};
    VEC(draft *) drafts = {0};
    map by_name = {0};
    check_plugins by_variable = {0};
    const bool has_variable = variable_is_read(target);
    VEC_EACH(slot, left_out) {
        const size_t number = (*slot)->number, judged = target->plugins.count;
        check_plugin *plugin = number < judged ? target->plugins.items[number]
                                               : target->providers.items[number - judged];
        if (!can_be_listed(plugin) || !target->preset->project) {
            check_plugins *list =
                can_be_listed(plugin) && has_variable ? &by_variable : &exclusion.unlistable;
            VEC_PUSH(memory, list, plugin);
            continue;
        }
        const char *key = plugin->framework->name;
        draft *one = map_get_string(&by_name, key);
        if (!one && (one = ARENA_NEW(memory, draft)) && VEC_PUSH(memory, &drafts, one)) {
            one->framework = plugin->framework;
            map_put_string(memory, &by_name, key, one);
        }
        if (one && map_add_string(memory, &one->dropped, plugin->name))
            VEC_PUSH(memory, &one->out, plugin->name);
    }
    if (by_variable.count)
        spell_variable(target, &by_variable, &exclusion);
    for (size_t i = 0; i < drafts.count && i < LONGEST_LIST; i++)
        spell_draft(target, drafts.items[i], &exclusion);
    exclusion.too_long |= drafts.count > LONGEST_LIST || exclusion.unlistable.count > LONGEST_LIST;
    return exclusion;
}

const char *exclusion_tell(const rules_pass *pass, const check_exclusion *exclusion)
{
    text phrase = {.memory = pass->memory};
    string_vec files = {0};
    VEC_EACH(entry, &exclusion->settings)
        text_add(&phrase, "%s%s", phrase.length ? " " : "", *entry);
    if (exclusion->overriding)
        text_add(&phrase, " (but change the list in %s, which overrides the others)",
                 exclusion->overriding);
    bool has_links = false;
    VEC_EACH(plugin, &exclusion->unlistable) {
        VEC_PUSH(pass->memory, &files, path_name((*plugin)->path));
        has_links |= (*plugin)->has_links;
    }
    if (files.count)
        text_add(&phrase, "%smove %s%s out of the directory", phrase.length ? ", and " : "",
                 phrase_list(pass, &files, PHRASE_MOST_FILES),
                 !has_links         ? ""
                 : files.count == 1 ? " (under all its names)"
                                    : " (under all their names)");
    return text_string(&phrase);
}
