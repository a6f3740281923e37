#include "hosts/exclusion.h"

#include "base/shell.h"
#include "base/spelling.h"
#include "base/words.h"
#include "elf/manifest.h"
#include "hosts/list_variable.h"
#include "model/known.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"

enum {
    LONGEST_LIST = 24,
    MOST_SKIPS = 2 /* that advice spells out */
};

/* Sorts the names, drops those that repeat, and returns the rest with commas between them. */
static const char *join_distinct(arena *memory, string_vec *names)
{
    map seen = {0};
    VEC_SORT(names, text_compare);
    VEC_KEEP(name, names, map_add_string(memory, &seen, *name));
    return words_join(memory, names, ",");
}

/* The new list of one framework. */
typedef struct list_draft {
    const target_framework *framework;
    map dropped; /* the names that are to be left out */
    string_vec excluded, included;
} list_draft;

/* Includes the components that are admitted now and are not dropped. */
static void include_the_rest(arena *memory, list_draft *draft)
{
    const component_list *list = &draft->framework->list;
    const string_vec *names =
        list->names.count && !list->excludes ? &list->names : &draft->framework->names;
    for (size_t i = 0; i < names->count && draft->included.count <= LONGEST_LIST; i++)
        if (list_admits(list, names->items[i]) && !map_get_string(&draft->dropped, names->items[i]))
            VEC_PUSH(memory, &draft->included, names->items[i]);
}

/* Excludes what the list in force excludes, since the new list will replace that one. */
static void repeat_exclusions(arena *memory, list_draft *draft)
{
    const component_list *list = &draft->framework->list;
    const string_vec *names =
        list->excludes || !list->names.count ? &list->names : &draft->framework->names;
    /* An unknown name on the command line is a slip; in a file it may be for another machine. */
    const bool typed = list->excludes && list->set && list->set->kind == SOURCE_COMMAND_LINE;
    for (size_t i = 0; i < names->count && draft->excluded.count <= LONGEST_LIST; i++)
        if (!list_admits(list, names->items[i]) &&
            (!typed || is_among(names->items[i], &draft->framework->names)))
            VEC_PUSH(memory, &draft->excluded, names->items[i]);
}

static void add_list_setting(const check_target *target, list_draft *draft,
                             exclusion_advice *advice)
{
    arena *memory = target->memory;
    const host_preset *preset = target->preset;
    const component_list *list = &draft->framework->list;
    if (list->set && list->set->kind == SOURCE_OVERRIDE_FILE)
        advice->override_file = list->set->place;
    repeat_exclusions(memory, draft);
    /* A new include list would also drop what another host has built in. */
    if ((list->names.count && !list->excludes) ||
        (draft->excluded.count > LONGEST_LIST && !preset->variable_prefix))
        include_the_rest(memory, draft);
    const bool include = draft->included.count > 0;
    string_vec *names = include ? &draft->included : &draft->excluded;
    if (names->count > LONGEST_LIST) {
        advice->too_long = true;
        return;
    }
    /* Where a list has two names, the one in force may outrank the other. */
    const char *name = list->set ? list->set->name : draft->framework->name;
    VEC_PUSH(memory, &advice->settings,
             text_format(memory, "%s%s=%s%s", preset->mca_prefix, name, include ? "" : "^",
                         join_distinct(memory, names)));
}

static void add_variable_setting(const check_target *target, const target_plugins *left_out,
                                 exclusion_advice *advice)
{
    const host_preset *preset = target->preset;
    string_vec items = list_variable_items(target, left_out);
    const char *value = join_distinct(target->memory, &items);
    if (items.count > LONGEST_LIST)
        advice->too_long = true;
    else
        VEC_PUSH(target->memory, &advice->settings,
                 text_format(target->memory, strpbrk(value, "*?[") ? "%s='%s%s'" : "%s=%s%s",
                             preset->list_variable,
                             preset->list_style == PRESET_SUBSTRING ? "" : "^", value));
}

static bool can_be_listed(const target_plugin *plugin)
{
    return plugin->framework && is_name(plugin->name, "_-") &&
           is_name(plugin->framework->name, "_-");
}

static const ldso_object *root_of(const target_plugin *plugin)
{
    return plugin->modelled ? plugin->modelled->load->root : NULL;
}

/* Whether the host is known, has no preset and does not use mcaload. Its plugins may be named like
 * components, but it reads none of mcaload's lists. A manifest outweighs a host that is assumed. */
static bool is_foreign(const check_target *target, const target_plugin *plugin)
{
    const process *model = &target->files.model;
    const elf_query entry = elf_query_by_name("mcaload_context_new");
    if (target->preset != &preset_none || !model->host_roots.count ||
        ldso_find(&model->host->objects, &entry).object)
        return false;
    const ldso_object *root = root_of(plugin);
    return !model->host_assumed || !root ||
           manifest_read_image(target->memory, &root->file->elf.image, NULL, NULL).state !=
               MANIFEST_FOUND;
}

static bool is_imported_by_name(const elf_object *elf)
{
    for (size_t i = 1; i < elf->hash.end; i++)
        if (known_lists(KNOWN_IMPORTED, elf_symbol_name(elf, &elf->symbols[i])))
            return true;
    return false;
}

/* Whether moving the file away would break something else: it is part of a package's tree, a module
 * of a language, or a library. `leaving` is the set of the plugins that go with it. */
static bool is_needed(const check_target *target, const target_plugin *plugin, const map *leaving)
{
    const process *model = &target->files.model;
    const ldso_object *root = root_of(plugin);
    if (target->preset->recursive || !root)
        return target->preset->recursive;
    const char *soname = root->file->elf.soname;
    if (map_get(&model->host->by_file, &root->file, sizeof root->file) ||
        (target->preset == &preset_none && soname && text_starts(soname, "lib") &&
         strstr(soname, ".so.")))
        return true;
    if (model->index)
        VEC_EACH(use, name_index_uses(model->index, root->file))
            if (!map_get(leaving, &use->plugin->number, sizeof use->plugin->number))
                return true;
    return is_imported_by_name(&root->file->elf);
}

static const target_plugin *find_needed(const check_target *target, const process_plugins *left_out,
                                        const target_plugins *moved)
{
    map leaving = {0};
    for (size_t i = 0; moved->count && i < left_out->count; i++)
        map_add(target->memory, &leaving, &left_out->items[i]->number, sizeof(size_t));
    VEC_EACH(plugin, moved)
        if (is_needed(target, *plugin, &leaving))
            return *plugin;
    return NULL;
}

exclusion_advice exclusion_advise(const check_target *target, const process_plugins *left_out)
{
    arena *memory = target->memory;
    exclusion_advice advice = {0};
    VEC(list_draft *) drafts = {0};
    map by_name = {0};
    target_plugins by_variable = {0};
    const bool has_variable = list_variable_is_read(target);
    VEC_EACH(slot, left_out) {
        const size_t number = (*slot)->number, judged = target->plugins.count;
        target_plugin *plugin = number < judged ? target->plugins.items[number]
                                                : target->providers.items[number - judged];
        if (!can_be_listed(plugin) || !target->preset->project || is_foreign(target, plugin)) {
            target_plugins *list =
                can_be_listed(plugin) && has_variable ? &by_variable : &advice.unlistable;
            VEC_PUSH(memory, list, plugin);
            continue;
        }
        const char *key = plugin->framework->name;
        bool fresh;
        list_draft *draft = map_obtain(memory, &by_name, key, strlen(key), sizeof *draft, &fresh);
        if (fresh && VEC_PUSH(memory, &drafts, draft))
            draft->framework = plugin->framework;
        if (draft && map_add_string(memory, &draft->dropped, plugin->name))
            VEC_PUSH(memory, &draft->excluded, plugin->name);
    }
    if (by_variable.count)
        add_variable_setting(target, &by_variable, &advice);
    for (size_t i = 0; i < drafts.count && i < LONGEST_LIST; i++)
        add_list_setting(target, drafts.items[i], &advice);
    advice.needed = find_needed(target, left_out, &advice.unlistable);
    advice.too_long |= drafts.count > LONGEST_LIST || advice.unlistable.count > LONGEST_LIST;
    return advice;
}

const char *exclusion_phrase(const rules_pass *pass, const exclusion_advice *advice)
{
    text phrase = {.memory = pass->memory};
    string_vec files = {0};
    text_add(&phrase, "%s", words_join(pass->memory, &advice->settings, " "));
    if (advice->override_file)
        text_add(&phrase, " (but change the list in %s, which overrides the others)",
                 advice->override_file);
    bool has_links = false, can_skip = true;
    text skips = {.memory = pass->memory};
    VEC_EACH(plugin, &advice->unlistable) {
        VEC_PUSH(pass->memory, &files, path_name((*plugin)->path));
        has_links |= (*plugin)->has_links;
        can_skip &= (*plugin)->modelled && (*plugin)->modelled->load->root;
        text_add(&skips, "--skip %s ", shell_quote(pass->memory, (*plugin)->path));
    }
    if (files.count)
        text_add(&phrase, "%smove %s%s out of the directory", phrase.length ? ", and " : "",
                 phrase_list(pass, &files, PHRASE_MOST_FILES),
                 !has_links         ? ""
                 : files.count == 1 ? " (under all its names)"
                                    : " (under all their names)");
    if (files.count && can_skip)
        text_add(&phrase, ", or have a pin skip %s: %s--write-pins FILE",
                 files.count == 1 ? "it" : "them",
                 files.count <= MOST_SKIPS ? text_string(&skips) : "--skip PLUGIN for each, and ");
    return text_string(&phrase);
}
