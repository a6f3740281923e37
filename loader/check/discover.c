#include "check/discover.h"

#include "base/words.h"
#include "check/content.h"
#include "hosts/needs.h"
#include "hosts/preview.h"
#include "model/runtime.h"

enum {
    MOST_EXAMINED = 2000 /* files, in the search for providers */
};

static target_framework *framework_named(check_target *target, map *frameworks, const char *name)
{
    bool fresh;
    target_framework *framework =
        map_obtain(target->memory, frameworks, name, strlen(name), sizeof *framework, &fresh);
    if (fresh && VEC_PUSH(target->memory, &target->frameworks, framework))
        framework->name = name;
    return framework;
}

static void add_plugin(check_target *target, map *frameworks, const target_entry *entry)
{
    const preset_names component =
        preset_names_of(target->memory, target->preset, path_name(entry->path));
    target_plugin *plugin = ARENA_NEW(target->memory, target_plugin);
    if (!plugin)
        return;
    *plugin = (target_plugin){.number = target->plugins.count,
                              .path = entry->path,
                              .given = entry->given,
                              .name = component.name ? component.name : path_name(entry->path)};
    if (component.name &&
        (plugin->framework = framework_named(target, frameworks, component.framework)))
        VEC_PUSH(target->memory, &plugin->framework->names, plugin->name);
    VEC_PUSH(target->memory, &target->plugins, plugin);
}

/* Adds the plugins under $HOME, which the host finds by itself unless it is told where to look. */
static void add_users_plugins(check_target *target, map *frameworks)
{
    arena *memory = target->memory;
    const host_preset *preset = target->preset;
    const char *home = preset->user_directory ? target_variable(target, "HOME") : NULL;
    if (!home || !*home || target->part->entries.items[0].given ||
        (preset->variable_prefix &&
         target_variable(target,
                         text_format(memory, "%smca_base_component_path", preset->mca_prefix))))
        return;
    const folder_listing folder = target_folder(
        target, path_join(memory, ldso_path(target->world, home), preset->user_directory));
    string_vec names = {0};
    for (size_t i = 0; folder.paths.count && i < target->plugins.count; i++)
        VEC_PUSH(memory, &names, path_name(target->plugins.items[i]->path));
    const size_t before = target->plugins.count;
    VEC_EACH(path, &folder.paths)
        if (preset_matches(preset, path_name(*path)) && !is_among(path_name(*path), &names))
            add_plugin(target, frameworks, &(target_entry){.path = *path});
    target->user_directory = target->plugins.count > before ? folder.path : NULL;
}

mcaload_status discover_plugins(check_target *target, mcaload_error *error)
{
    const target_entries *entries = &target->part->entries;
    map frameworks = {0}, with_plugins = {0};
    VEC_EACH(entry, entries) {
        if (!entry->given && !(entry->by_content && target->preset == &preset_none) &&
            !preset_matches(target->preset, path_name(entry->path))) {
            VEC_PUSH(target->memory, &target->passed_over, entry->path);
            continue;
        }
        if (target->plugins.count == TARGET_MOST_PLUGINS)
            return FAIL(
                error, MCALOAD_ERR_SYSTEM,
                "%s is past mcaload's limit of %d plugins in one check; check fewer at a time",
                path_directory(target->memory, entry->path), TARGET_MOST_PLUGINS);
        add_plugin(target, &frameworks, entry);
        map_add(target->memory, &with_plugins, &entry->origin, sizeof entry->origin);
    }
    VEC_EACH(entry, entries)
        if (entry->origin && !map_get(&with_plugins, &entry->origin, sizeof entry->origin))
            return FAIL(
                error, MCALOAD_ERR_SYSTEM,
                "%s has no plugins: no file in it is named like %s, as the preset %s wants; give "
                "another --preset",
                entry->origin, words_join(target->memory, &target->preset->files, " or "),
                target->preset->name);
    if (entries->count)
        add_users_plugins(target, &frameworks);
    return MCALOAD_OK;
}

static bool is_no_plugin(check_target *target, const target_plugin *plugin, const ldso_file *file)
{
    arena *memory = target->memory;
    const host_preset *preset = target->preset;
    if (preset->habits.has_other_platforms && !plugin->given &&
        (file->defect.kind == ELF_FOREIGN ||
         (file->defect.kind == ELF_NOT_ELF && file->source.size) ||
         runtime_is_for_other_libc(&file->elf)))
        return true;
    if (file->defect.kind)
        return file->defect.kind != ELF_MISSING &&
               content_is_linker_script(memory, &target->world->machine, plugin->path);
    return !plugin->given &&
           (map_get(&target->files.host.by_file, &file, sizeof file) ||
            (preset->entry_required &&
             !preset_has_entry(memory, preset, preset_entry_stem(memory, preset, plugin->path),
                               &file->elf)));
}

/* Keeps one of two names of a file: its soname, or else the first. */
static void merge_names(check_target *target, target_plugin *first, target_plugin *other,
                        const ldso_file *file)
{
    const bool better =
        file && !file->defect.kind && text_equal(path_name(other->path), file->elf.soname);
    VEC_PUSH(target->memory, &target->passed_over, better ? first->path : other->path);
    other->number = first->number;
    if (better)
        *first = *other;
    first->has_links = true;
}

void discover_drop_non_plugins(check_target *target)
{
    arena *memory = target->memory;
    map seen = {0};
    size_t kept = 0;
    VEC_EACH(slot, &target->plugins) {
        target_plugin *plugin = *slot;
        const ldso_file *file =
            plugin->excluded ? NULL : ldso_file_open(target->world, plugin->path);
        const char *key = !file
                              ? text_format(memory, "%s %s", plugin->framework->name, plugin->name)
                          : file->source.inode ? text_format(memory, "#%zu", file->number)
                                               : plugin->path;
        target_plugin *first = map_get_string(&seen, key);
        if (first) {
            merge_names(target, first, plugin, file);
        } else if (file && is_no_plugin(target, plugin, file)) {
            VEC_PUSH(memory, &target->passed_over, plugin->path);
        } else {
            map_put_string(memory, &seen, key, plugin);
            plugin->number = kept;
            target->plugins.items[kept++] = plugin;
        }
    }
    target->plugins.count = kept;
}

/* Adds the plugins around a directory that is inside a package's own, since it may extend them. */
static void add_surrounding(check_target *target, string_vec *paths)
{
    arena *memory = target->memory;
    const installation *install = &target->install;
    if (target->preset != &preset_none || !install->package ||
        text_equal(install->package, install->directory))
        return;
    const folder_listing parent = target_folder(target, path_directory(memory, install->directory));
    folder_listings around = {0};
    folder_walk(memory, &target->world->machine, &parent, (folder_limits){.depth = 2, .count = 64},
                &around, NULL);
    VEC_PUSH(memory, &around, parent);
    VEC_EACH(folder, &around)
        VEC_EACH(path, &folder->paths)
            if (!text_equal(folder->path, install->directory) && text_ends(*path, ".so"))
                VEC_PUSH(memory, paths, *path);
}

void discover_providers(check_target *target)
{
    arena *memory = target->memory;
    string_vec paths = {0};
    VEC_EACH(path, &target->part->below)
        VEC_PUSH(memory, &paths, *path);
    add_surrounding(target, &paths);
    const host_needs needs = paths.count ? needs_gather(&target->files.model) : (host_needs){0};
    size_t left = 0;
    VEC_EACH(need, &needs.list) {
        (*need)->met = (*need)->library || (*need)->in_sibling;
        left += !(*need)->met;
    }
    for (size_t i = 0; i < paths.count && i < MOST_EXAMINED && left; i++) {
        const char *path = paths.items[i];
        preview file;
        const size_t met =
            preview_begin(target->world, path, &file) ? needs_meet(&needs, &file.elf) : 0;
        preview_end(memory, &file);
        left -= met;
        const size_t number = target->plugins.count + target->providers.count;
        target_plugin *provider = met ? ARENA_NEW(memory, target_plugin) : NULL;
        if (provider && VEC_PUSH(memory, &target->providers, provider))
            *provider = (target_plugin){.number = number, .path = path, .name = path_name(path)};
    }
}
