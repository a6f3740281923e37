#include "check/discover.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static mcaload_status refuse_path(const char *path, mcaload_error *error)
{
    char buffer[128];
    if (errno == ENOMEM)
        return FAIL_MEMORY(error);
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "%s: %s; give a directory of plugins that you can read, or plugin files", path,
                strerror_r(errno, buffer, sizeof buffer));
}

static mcaload_status list_directory(check_target *target, const char *path, check_entries *entries,
                                     mcaload_error *error)
{
    DIR *directory = opendir(path);
    if (!directory)
        return refuse_path(path, error);
    string_vec names = {0};
    const struct dirent *entry;
    while ((errno = 0, entry = readdir(directory)))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            VEC_PUSH(target->memory, &names, text_copy(target->memory, entry->d_name));
    const mcaload_status status = errno ? refuse_path(path, error) : MCALOAD_OK;
    closedir(directory);
    VEC_SORT(&names, text_compare);
    VEC_EACH(name, &names)
        VEC_PUSH(target->memory, entries,
                 (check_entry){path_join(target->memory, path, *name), false});
    return status;
}

mcaload_status check_list_paths(check_target *target, check_entries *entries, mcaload_error *error)
{
    VEC_EACH(path, &target->request->paths) {
        struct stat facts;
        const bool is_directory = stat(*path, &facts) == 0 && S_ISDIR(facts.st_mode);
        mcaload_status status = MCALOAD_OK;
        if (is_directory)
            status = list_directory(target, *path, entries, error);
        else if (lstat(*path, &facts) != 0)
            status = refuse_path(*path, error);
        else
            VEC_PUSH(target->memory, entries,
                     (check_entry){path_explicit(target->memory, *path), true});
        if (status)
            return status;
    }
    return MCALOAD_OK;
}

/* Only the command line can be known before the preset, which says where other settings are. */
static bool is_excluded_outright(const check_target *target, const check_preset *preset,
                                 const char *name)
{
    const check_component component = check_preset_component(target->memory, preset, name);
    for (size_t i = target->request->setting_count; component.name && i-- > 0;) {
        const assignment *given = &target->request->settings[i];
        const setting set = {.name = given->name, .value = given->value, .source = ""};
        component_list list;
        if (text_equal(given->name, component.framework))
            return list_parse(target->memory, &set, &list, NULL) == MCALOAD_OK &&
                   !list_admits(&list, component.name);
    }
    return false;
}

/* A preset hides the files that do not fit its pattern, so it must fit most of them. */
static bool fits(check_target *target, const check_preset *preset, const check_entries *entries)
{
    size_t objects = 0, taken = 0;
    VEC_EACH(entry, entries) {
        objects += entry->given || check_preset_takes(&check_no_preset, path_name(entry->path));
        taken += check_preset_takes(preset, path_name(entry->path));
    }
    for (size_t i = 0; taken * 2 >= objects && taken <= CHECK_MOST_PLUGINS && i < entries->count;
         i++) {
        const char *path = entries->items[i].path, *name = path_name(path);
        if (check_preset_takes(preset, name) && !is_excluded_outright(target, preset, name) &&
            check_preset_recognises(target->memory, preset, name,
                                    link_file_open(&target->files.world, path)))
            return true;
    }
    return false;
}

mcaload_status check_choose_preset(check_target *target, const check_entries *entries,
                                   mcaload_error *error)
{
    const check_request *request = target->request;
    text names = {.memory = target->memory};
    target->preset = request->preset ? check_preset_named(request->preset) : NULL;
    for (size_t i = 0; !target->preset && check_preset_at(i); i++) {
        text_add(&names, "%s, ", check_preset_at(i)->name);
        if (!request->preset && fits(target, check_preset_at(i), entries))
            target->preset = check_preset_at(i);
    }
    if (!target->preset && request->preset)
        return FAIL(error, MCALOAD_ERR_USAGE, "there is no preset \"%s\"; use %sor none",
                    request->preset, text_string(&names));
    target->preset = target->preset ? target->preset : &check_no_preset;
    target->files.whole.mode = request->mode ? request->mode : target->preset->mode;
    process_habits *habits = &target->files.whole.habits;
    habits->lazy = request->lazy;
    habits->deepbind = request->deepbind;
    return MCALOAD_OK;
}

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

static void add_plugin(check_target *target, map *frameworks, const char *path)
{
    const check_component component =
        check_preset_component(target->memory, target->preset, path_name(path));
    check_plugin *plugin = ARENA_NEW(target->memory, check_plugin);
    if (!plugin)
        return;
    *plugin = (check_plugin){.number = target->plugins.count,
                             .path = path,
                             .name = component.name ? component.name : path_name(path)};
    if (component.name &&
        (plugin->framework = framework_named(target, frameworks, component.framework)))
        VEC_PUSH(target->memory, &plugin->framework->names, plugin->name);
    VEC_PUSH(target->memory, &target->plugins, plugin);
}

static mcaload_status refuse_empty(const check_target *target, const char *path,
                                   mcaload_error *error)
{
    return FAIL(error, MCALOAD_ERR_SYSTEM, "%s has no plugins: no file in it is named like %s%s",
                path, target->preset->patterns,
                target->preset->title ? text_format(target->memory,
                                                    ", as the preset %s wants; check each host's "
                                                    "directory by itself, or give --preset none",
                                                    target->preset->name)
                                      : "; subdirectories are not searched");
}

mcaload_status check_gather_plugins(check_target *target, const check_entries *entries,
                                    mcaload_error *error)
{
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
        add_plugin(target, &frameworks, entry->path);
        const size_t length =
            entry->given ? strlen(entry->path) : (size_t)(path_name(entry->path) - entry->path);
        map_add(target->memory, &filled, entry->path, length);
    }
    VEC_EACH(path, &target->request->paths)
        if (!map_get_string(&filled, path_explicit(target->memory, *path)) &&
            !map_get_string(&filled, path_join(target->memory, *path, "")))
            return refuse_empty(target, *path, error);
    return MCALOAD_OK;
}
