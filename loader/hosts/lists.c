#include "hosts/lists.h"

#include "base/spelling.h"
#include "config/suggest.h"
#include "hosts/synonyms.h"

#include <string.h>

static bool has_site_file(const check_target *target, const char *directory)
{
    const machine *on = &target->files.world.machine;
    const char *stem = path_join(target->memory, directory, target->preset->project);
    return machine_has(on, text_format(target->memory, "%s-mca-params.conf", stem)) ||
           machine_has(on, text_format(target->memory, "%s-mca-params-override.conf", stem));
}

/* <prefix>/etc, for the nearest directory above `start` that has the host's site files there; or
 * NULL. Distributions move them: to /etc/<project>, or to /etc/<project>-<machine>. */
static const char *site_above(const check_target *target, const char *start)
{
    arena *memory = target->memory;
    const char *project = target->preset->project;
    const char *const folders[] = {
        "etc", text_format(memory, "etc/%s", project),
        text_format(memory, "etc/%s-%s", project, target->files.world.arch->platform)};
    const machine *on = &target->files.world.machine;
    const char *inner = machine_inner_path(on, start);
    for (const char *above = start;;) {
        above = path_directory(memory, above);
        const bool top = text_equal(inner, "/") || text_equal(machine_inner_path(on, above), "/") ||
                         text_equal(above, ".");
        /* The system's files are for the system's installation alone. */
        if (top && (!text_starts(inner, "/usr/") || text_starts(inner, "/usr/local/")))
            return NULL;
        for (size_t i = 0; i < COUNT_OF(folders); i++)
            if (has_site_file(target, path_join(memory, above, folders[i])))
                return path_join(memory, above, folders[i]);
        if (top)
            return NULL;
    }
}

static const char *site_directory(const check_target *target)
{
    arena *memory = target->memory;
    const char *variable = target->preset->sysconfdir_variable;
    const char *moved = variable ? machine_variable(&target->files.world.machine, variable) : NULL;
    if (moved && *moved)
        return moved;
    const char *previous = NULL;
    VEC_EACH(plugin, &target->plugins) {
        const char *directory = path_directory(memory, (*plugin)->path);
        const char *found =
            text_equal(directory, previous)
                ? NULL
                : site_above(target, ldso_real_path(&target->files.world, directory));
        if (found)
            return found;
        previous = directory;
    }
    return "/nonexistent"; /* NULL would mean mcaload's own */
}

/* A list may be given as the report spells it: OMPI_MCA_coll for coll. */
static size_t without_prefixes(check_target *target, assignment *given)
{
    const check_request *request = target->request;
    const char *prefix =
        target->preset->variable_prefix
            ? text_format(target->memory, "%s_MCA_", target->preset->variable_prefix)
            : "";
    size_t count = 0;
    for (size_t i = 0; i < request->setting_count; i++) {
        assignment one = request->settings[i];
        one.name += text_starts(one.name, prefix) ? strlen(prefix) : 0;
        if (!target->part->shares_settings || name_without_prefix(one.name) == one.name)
            given[count++] = one;
    }
    return count;
}

static mcaload_status load_settings(check_target *target, settings *all, mcaload_error *error)
{
    const check_preset *preset = target->preset;
    settings_origin origin = {.project = check_no_preset.project,
                              .machine = target->request->machine,
                              .site_only = target->files.world.machine.root != NULL};
    if (preset->variable_prefix) {
        origin.project = preset->project;
        origin.prefix = preset->variable_prefix;
        origin.sysconfdir = site_directory(target);
        origin.foreign_host = preset->title;
    }
    assignment *given = ARENA_ARRAY(target->memory, assignment, target->request->setting_count + 1);
    if (!given)
        return FAIL_MEMORY(error);
    const size_t count = without_prefixes(target, given);
    return settings_load(target->memory, &origin, given, count, all, error);
}

/* Whether the host holds the component, as Open MPI 5 does most. */
static bool is_built_in(const check_target *target, const char *stem)
{
    const check_preset *preset = target->preset;
    VEC_EACH(object, &target->files.host.global)
        if (preset->variable_prefix && preset->entry.count &&
            check_preset_has_entry(target->memory, preset, stem, &(*object)->file->elf))
            return true;
    return false;
}

/* A list from a file or variable may be about components that are elsewhere, or built in. So only a
 * near miss is worth a warning, and none in a site's file, which comes with the package. */
static mcaload_status review(check_target *target, check_framework *framework, mcaload_error *error)
{
    const component_list *list = &framework->list;
    VEC_EACH(name, &list->names)
        if (!is_among(*name, &framework->names) &&
            is_built_in(target, text_format(target->memory, "%s_%s", framework->name, *name)))
            VEC_PUSH(target->memory, &framework->names, *name);
    if (list->set->kind == SOURCE_COMMAND_LINE)
        return list_check_names(target->memory, list, &framework->names, &target->warnings, error);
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

mcaload_status check_review_lists(check_target *target, mcaload_error *error)
{
    mcaload_status status = MCALOAD_OK;
    for (size_t i = 0; !status && i < target->frameworks.count; i++)
        if (target->frameworks.items[i]->list.set)
            status = review(target, target->frameworks.items[i], error);
    return status;
}

static mcaload_status read_list(check_target *target, const settings *all, const settings *tuned,
                                check_framework *framework, mcaload_error *error)
{
    arena *memory = target->memory;
    const setting *set = synonyms_find_list(memory, target->preset, all, tuned, framework->name);
    if (!set || (!target->preset->project && set->kind != SOURCE_COMMAND_LINE))
        return MCALOAD_OK;
    framework->source = set->source;
    /* list_read() finds its setting by name, and this one may be a tune file's. */
    settings alone = {.origin = all->origin};
    setting *copy = ARENA_NEW(memory, setting);
    if (!copy || !map_put_string(memory, &alone.by_name, set->name, copy))
        return FAIL_MEMORY(error);
    *copy = *set;
    /* Our own command line has our own, more forgiving, syntax. */
    const mcaload_status status =
        set->kind == SOURCE_COMMAND_LINE
            ? list_parse(memory, set, &framework->list, error)
            : list_read(memory, &alone, set->name, &framework->list, &target->warnings, error);
    synonyms_resolve_aliases(memory, target->preset, framework);
    return status;
}

static void note_heeded_settings(check_target *target)
{
    const check_preset *preset = target->preset;
    const char *prefix = preset->variable_prefix
                             ? text_format(target->memory, "%s_MCA_", preset->variable_prefix)
                             : "";
    for (size_t i = 0; i < target->request->setting_count; i++) {
        const char *whole = target->request->settings[i].name;
        const char *name = whole + (text_starts(whole, prefix) ? strlen(prefix) : 0);
        bool heeded = text_equal(name, preset->list_variable) ||
                      text_equal(name, PARAM_FILES_NAME) ||
                      is_among(name, &preset->tune_parameters);
        VEC_EACH(framework, &target->frameworks)
            heeded |= text_equal(name, (*framework)->name) ||
                      ((*framework)->list.set && text_equal(name, (*framework)->list.set->name));
        if (heeded)
            VEC_PUSH(target->memory, &target->heeded, whole);
    }
}

mcaload_status check_apply_lists(check_target *target, mcaload_error *error)
{
    settings all, tuned;
    mcaload_status status =
        target->memory->failed ? FAIL_MEMORY(error) : load_settings(target, &all, error);
    if (status ||
        (status = synonyms_read_tune_files(target->memory, target->preset, &all, &tuned, error)))
        return status;
    target->warnings = tuned.warnings;
    VEC_EACH(framework, &target->frameworks)
        if ((status = read_list(target, &all, &tuned, *framework, error)))
            return status;
    note_heeded_settings(target);
    VEC_EACH(plugin, &target->plugins)
        (*plugin)->excluded =
            (*plugin)->framework && !list_admits(&(*plugin)->framework->list, (*plugin)->name);
    return MCALOAD_OK;
}
