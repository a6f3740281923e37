#include "check/discover.h"

#include "hosts/installation.h"
#include "hosts/needs.h"
#include "hosts/preview.h"
#include "ldso/folder.h"

#include <string.h>

static check_framework *framework_named(check_target *target, map *known, const char *name)
{
    check_framework *framework = map_get_string(known, name);
    if (!framework && (framework = ARENA_NEW(target->memory, check_framework))) {
        framework->name = name;
        map_put_string(target->memory, known, name, framework);
        VEC_PUSH(target->memory, &target->frameworks, framework);
    }
    return framework;
}

static void add_plugin(check_target *target, map *frameworks, const check_entry *entry)
{
    const check_component component =
        check_preset_component(target->memory, target->preset, path_name(entry->path));
    check_plugin *plugin = ARENA_NEW(target->memory, check_plugin);
    if (!plugin)
        return;
    *plugin = (check_plugin){.number = target->plugins.count,
                             .path = entry->path,
                             .given = entry->given,
                             .name = component.name ? component.name : path_name(entry->path)};
    if (component.name &&
        (plugin->framework = framework_named(target, frameworks, component.framework)))
        VEC_PUSH(target->memory, &plugin->framework->names, plugin->name);
    VEC_PUSH(target->memory, &target->plugins, plugin);
}

static mcaload_status refuse_empty(const check_target *target, const char *path,
                                   mcaload_error *error)
{
    text patterns = {.memory = target->memory};
    VEC_EACH(pattern, &target->preset->files)
        text_add(&patterns, "%s%s", patterns.length ? " or " : "", *pattern);
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "%s has no plugins: no file in it is named like %s, as the preset %s wants; give "
                "another --preset",
                path, text_string(&patterns), target->preset->name);
}

/* The host finds a user's own plugins by itself, unless it is told where to look. */
static void add_users_plugins(check_target *target, map *frameworks)
{
    arena *memory = target->memory;
    const check_preset *preset = target->preset;
    const char *home =
        preset->user_directory ? machine_variable(&target->files.world.machine, "HOME") : NULL;
    if (!home || !*home || target->part->entries.items[0].given ||
        (preset->variable_prefix &&
         machine_variable(
             &target->files.world.machine,
             text_format(memory, "%s_MCA_mca_base_component_path", preset->variable_prefix))))
        return;
    check_folder folder;
    string_vec names = {0};
    folder_read(memory, &target->files.world.machine,
                path_join(memory, home, preset->user_directory), &folder, NULL);
    for (size_t i = 0; folder.paths.count && i < target->plugins.count; i++)
        VEC_PUSH(memory, &names, path_name(target->plugins.items[i]->path));
    const size_t before = target->plugins.count;
    VEC_EACH(path, &folder.paths)
        if (check_preset_takes(preset, path_name(*path)) && !is_among(path_name(*path), &names))
            add_plugin(target, frameworks, &(check_entry){.path = *path});
    target->user_directory = target->plugins.count > before ? folder.path : NULL;
}

mcaload_status check_gather_plugins(check_target *target, mcaload_error *error)
{
    const check_entries *entries = &target->part->entries;
    map frameworks = {0}, filled = {0};
    VEC_EACH(entry, entries) {
        if (!entry->given && !check_preset_takes(target->preset, path_name(entry->path))) {
            VEC_PUSH(target->memory, &target->passed_over, entry->path);
            continue;
        }
        if (target->plugins.count == CHECK_MOST_PLUGINS)
            return FAIL(
                error, MCALOAD_ERR_SYSTEM,
                "%s is past mcaload's limit of %d plugins in one check; check fewer at a time",
                path_directory(target->memory, entry->path), CHECK_MOST_PLUGINS);
        add_plugin(target, &frameworks, entry);
        map_add(target->memory, &filled, &entry->origin, sizeof entry->origin);
    }
    VEC_EACH(entry, entries)
        if (entry->origin && !map_get(&filled, &entry->origin, sizeof entry->origin))
            return refuse_empty(target, entry->origin, error);
    if (entries->count)
        add_users_plugins(target, &frameworks);
    return MCALOAD_OK;
}

static bool is_no_plugin(check_target *target, const check_plugin *plugin, const ldso_file *file)
{
    arena *memory = target->memory;
    const check_preset *preset = target->preset;
    if (file->defect.kind)
        return file->defect.kind != ELF_MISSING &&
               preview_is_linker_script(memory, &target->files.world.machine, plugin->path);
    return !plugin->given &&
           (map_get(&target->files.host.by_file, &file, sizeof file) ||
            (preset->entry_required &&
             !check_preset_has_entry(memory, preset,
                                     check_preset_stem(memory, preset, path_name(plugin->path)),
                                     &file->elf)));
}

/* Of several names for one file, its soname stands for it, or else the first. */
static void merge_names(check_target *target, check_plugin *first, check_plugin *other,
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

void check_sift_plugins(check_target *target)
{
    arena *memory = target->memory;
    map seen = {0};
    size_t kept = 0;
    VEC_EACH(slot, &target->plugins) {
        check_plugin *plugin = *slot;
        const ldso_file *file =
            plugin->excluded ? NULL : ldso_file_open(&target->files.world, plugin->path);
        const char *key = !file
                              ? text_format(memory, "%s %s", plugin->framework->name, plugin->name)
                          : file->source.inode ? text_format(memory, "#%zu", file->number)
                                               : plugin->path;
        check_plugin *first = map_get_string(&seen, key);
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

/* A directory inside a package's own may hold plugins that extend those around it. */
static void add_surrounding(check_target *target, string_vec *paths)
{
    arena *memory = target->memory;
    const check_layout layout =
        layout_read(&target->files.world, target->part->directories.items[0]);
    if (target->preset != &check_no_preset || !layout.package ||
        text_equal(layout.package, layout.directory))
        return;
    check_folder parent;
    check_folders around = {0};
    folder_read(memory, &target->files.world.machine, path_directory(memory, layout.directory),
                &parent, NULL);
    folder_walk(memory, &target->files.world.machine, &parent,
                (folder_limits){.depth = 2, .count = 64}, &around, NULL);
    VEC_PUSH(memory, &around, parent);
    VEC_EACH(folder, &around)
        VEC_EACH(path, &folder->paths)
            if (!text_equal(folder->path, layout.directory) && text_ends(*path, ".so"))
                VEC_PUSH(memory, paths, *path);
}

string_vec check_find_providers(check_target *target)
{
    enum {
        MOST_EXAMINED = 2000
    };
    arena *memory = target->memory;
    string_vec paths = {0}, providers = {0};
    VEC_EACH(path, &target->part->below)
        VEC_PUSH(memory, &paths, *path);
    add_surrounding(target, &paths);
    const host_needs needs = paths.count ? needs_gather(&target->files.model) : (host_needs){0};
    VEC_EACH(one, &needs.wanted)
        (*one)->met = (*one)->library || (*one)->lent;
    for (size_t i = 0; i < paths.count && i < MOST_EXAMINED && needs_any_left(&needs); i++) {
        preview look;
        const bool provides = preview_begin(&target->files.world.machine, paths.items[i],
                                            target->files.world.arch, &look) &&
                              needs_meet(&needs, &look.elf);
        preview_end(memory, &look);
        if (provides)
            VEC_PUSH(memory, &providers, paths.items[i]);
    }
    return providers;
}
