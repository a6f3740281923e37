#include "check/lists.h"

#include "config/places.h"
#include "config/suggest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_site_file(arena *memory, const char *directory, const char *project)
{
    return access(text_format(memory, "%s/%s-mca-params.conf", directory, project), F_OK) == 0 ||
           access(text_format(memory, "%s/%s-mca-params-override.conf", directory, project),
                  F_OK) == 0;
}

/* <prefix>/etc, for the nearest directory above `start` that has the host's site files there; or
 * NULL. Distributions move them: to /etc/<project>, or to /etc/<project>-<machine>. */
static const char *site_above(const check_target *target, const char *start)
{
    arena *memory = target->memory;
    const char *project = target->preset->project;
    const char *const folders[] = {
        "etc", text_format(memory, "etc/%s", project),
        text_format(memory, "etc/%s-%s", project, target->files.world.machine->platform)};
    for (const char *above = start;;) {
        above = path_directory(memory, above);
        const bool top = text_equal(above, "/") || text_equal(above, ".");
        /* The system's files are for the system's installation alone. */
        if (top && (!text_starts(start, "/usr/") || text_starts(start, "/usr/local/")))
            return NULL;
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            if (has_site_file(memory, path_join(memory, above, folders[i]), project))
                return path_join(memory, above, folders[i]);
        if (top)
            return NULL;
    }
}

static const char *site_directory(const check_target *target)
{
    arena *memory = target->memory;
    const char *moved = secure_getenv(
        text_equal(target->preset->project, "pmix") ? "PMIX_SYSCONFDIR" : "OPAL_SYSCONFDIR");
    if (moved && *moved && !target->files.world.sysroot)
        return moved;
    const char *previous = NULL;
    VEC_EACH(plugin, &target->plugins) {
        const char *directory = path_directory(memory, (*plugin)->path);
        const char *found = text_equal(directory, previous)
                                ? NULL
                                : site_above(target, link_real_path(memory, directory));
        if (found)
            return found;
        previous = directory;
    }
    return "/nonexistent"; /* NULL would mean mcaload's own */
}

/* A list may be given as the report spells it: OMPI_MCA_coll for coll. */
static const assignment *without_prefixes(check_target *target)
{
    const check_request *request = target->request;
    const char *prefix =
        target->preset->variable_prefix
            ? text_format(target->memory, "%s_MCA_", target->preset->variable_prefix)
            : "";
    assignment *given = ARENA_ARRAY(target->memory, assignment, request->setting_count);
    for (size_t i = 0; given && i < request->setting_count; i++) {
        given[i] = request->settings[i];
        given[i].name += text_starts(given[i].name, prefix) ? strlen(prefix) : 0;
    }
    return given;
}

static mcaload_status load_settings(check_target *target, settings *all, mcaload_error *error)
{
    const check_preset *preset = target->preset;
    settings_origin origin = {.project = check_no_preset.project,
                              .site_only = target->files.world.sysroot != NULL};
    if (preset->variable_prefix) {
        origin.project = preset->project;
        origin.prefix = preset->variable_prefix;
        origin.sysconfdir = site_directory(target);
        origin.foreign_host = preset->title;
    }
    const assignment *given = without_prefixes(target);
    return given ? settings_load(target->memory, &origin, given, target->request->setting_count,
                                 all, error)
                 : FAIL_MEMORY(error);
}

/* UCX_MODULES is a list like ours. hwloc leaves out each plugin whose name occurs in its variable.
 */
static void read_list_variable(check_target *target, const settings *all,
                               check_framework *framework)
{
    const check_preset *preset = target->preset;
    if (!preset->list_variable)
        return;
    const setting *given = settings_find(all, preset->list_variable);
    const char *value = given ? given->value : secure_getenv(preset->list_variable);
    if (!value || !*value || text_equal(value, "all"))
        return;
    component_list *list = &framework->list;
    framework->source = given ? given->source : preset->list_variable;
    list->excludes = preset->list_prefix || value[0] == '^';
    if (!preset->list_prefix)
        list->names = text_split(target->memory, value + list->excludes, ",");
    for (size_t i = 0; preset->list_prefix && i < framework->names.count; i++)
        if (strstr(value, text_format(target->memory, "%s%s", preset->list_prefix,
                                      framework->names.items[i])))
            VEC_PUSH(target->memory, &list->names, framework->names.items[i]);
    VEC_SORT(&list->names, text_compare);
}

/* A list from a file or variable may be about components that are elsewhere, or built in. So only a
 * near miss is worth a warning, and none in a site's file, which comes with the package. */
static mcaload_status review(check_target *target, const check_framework *framework,
                             mcaload_error *error)
{
    const component_list *list = &framework->list;
    if (list->set->kind == SOURCE_COMMAND_LINE)
        return list_review(target->memory, list, &framework->names, &target->warnings, error);
    if (list->set->kind == SOURCE_SITE_FILE && target->preset->variable_prefix)
        return MCALOAD_OK;
    VEC_EACH(name, &list->names) {
        const char *nearest = suggest_nearest(*name, &framework->names);
        if (nearest && !text_equal(nearest, *name))
            warn(target->memory, &target->warnings,
                 "%s: there is no %s plugin \"%s\" here; did you mean %s?", list->set->source,
                 framework->name, *name, nearest);
    }
    return MCALOAD_OK;
}

static mcaload_status read_list(check_target *target, const settings *all,
                                check_framework *framework, mcaload_error *error)
{
    const setting *set = settings_find(all, framework->name);
    if (!set || (!target->preset->project && set->kind != SOURCE_COMMAND_LINE)) {
        read_list_variable(target, all, framework);
        return MCALOAD_OK;
    }
    framework->source = set->source;
    /* Our own command line has our own, more forgiving, syntax. */
    const mcaload_status status = set->kind == SOURCE_COMMAND_LINE
                                      ? list_parse(target->memory, set, &framework->list, error)
                                      : list_read(target->memory, all, framework->name,
                                                  &framework->list, &target->warnings, error);
    return status || !framework->list.set ? status : review(target, framework, error);
}

static void warn_of_idle_settings(check_target *target, const settings *all)
{
    string_vec frameworks = {0};
    VEC_EACH(framework, &target->frameworks)
        VEC_PUSH(target->memory, &frameworks, (*framework)->name);
    VEC_EACH(set, &all->layers[SOURCE_COMMAND_LINE]) {
        const char *name = set->name;
        if (is_among(name, &frameworks) || text_equal(name, target->preset->list_variable) ||
            text_equal(name, PARAM_FILES_NAME))
            continue;
        warn(target->memory, &target->warnings, "%s: %s changes nothing: %s%s", set->source, name,
             text_ends(name, "_priority")
                 ? "a check counts every plugin that no list excludes, since other hosts load those"
                 : "only lists matter to a check, and no plugin here is of that framework",
             suggest_phrase(target->memory, name, &frameworks));
    }
}

/* Of several names for one file, its soname stands for it, or else the first that is wanted. */
static void drop_other_names(check_target *target)
{
    map seen = {0};
    size_t kept = 0;
    VEC_EACH(slot, &target->plugins) {
        check_plugin *plugin = *slot;
        const link_file *file =
            plugin->excluded ? NULL : link_file_open(&target->files.world, plugin->path);
        const char *key = plugin->excluded     ? text_format(target->memory, "%s %s",
                                                             plugin->framework->name, plugin->name)
                          : file->source.inode ? text_format(target->memory, "#%zu", file->number)
                                               : plugin->path;
        check_plugin *first = map_get_string(&seen, key);
        if (!first) {
            map_put_string(target->memory, &seen, key, plugin);
            plugin->number = kept;
            target->plugins.items[kept++] = plugin;
            continue;
        }
        const bool better =
            file && !file->problem.fault && text_equal(path_name(plugin->path), file->elf.soname);
        VEC_PUSH(target->memory, &target->passed_over, better ? first->path : plugin->path);
        plugin->number = first->number;
        if (better)
            *first = *plugin;
        first->has_links = true;
    }
    target->plugins.count = kept;
}

mcaload_status check_apply_lists(check_target *target, mcaload_error *error)
{
    settings all;
    mcaload_status status =
        target->memory->failed ? FAIL_MEMORY(error) : load_settings(target, &all, error);
    if (status)
        return status;
    target->warnings = all.warnings;
    VEC_EACH(framework, &target->frameworks)
        if ((status = read_list(target, &all, *framework, error)))
            return status;
    warn_of_idle_settings(target, &all);
    VEC_EACH(plugin, &target->plugins)
        (*plugin)->excluded =
            (*plugin)->framework && !list_admits(&(*plugin)->framework->list, (*plugin)->name);
    drop_other_names(target);
    return MCALOAD_OK;
}
