#include "hosts/lists.h"

#include "base/spelling.h"
#include "base/words.h"
#include "config/param_file.h"
#include "config/suggest.h"

static bool has_site_file(const check_target *target, const char *directory)
{
    const machine *on = &target->world->machine;
    const char *stem = path_join(target->memory, directory, target->preset->project);
    return machine_has(on, text_format(target->memory, "%s-mca-params.conf", stem)) ||
           machine_has(on, text_format(target->memory, "%s-mca-params-override.conf", stem));
}

/* Returns the nearest etc above `start` that has the host's site files, or NULL. Distributions move
 * them to /etc/<project>, or to /etc/<project>-<arch>. */
static const char *site_above(const check_target *target, const char *start)
{
    arena *memory = target->memory;
    const char *project = target->preset->project;
    const char *const folders[] = {
        "etc", text_format(memory, "etc/%s", project),
        text_format(memory, "etc/%s-%s", project, target->world->arch->platform)};
    const machine *on = &target->world->machine;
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
    const char *moved = variable ? target_variable(target, variable) : NULL;
    if (moved && *moved)
        return ldso_path(target->world, moved);
    const char *previous = NULL;
    VEC_EACH(plugin, &target->plugins) {
        const char *directory = path_directory(memory, (*plugin)->path);
        const char *found = text_equal(directory, previous)
                                ? NULL
                                : site_above(target, ldso_real_path(target->world, directory));
        if (found)
            return found;
        previous = directory;
    }
    return "/nonexistent"; /* NULL would mean mcaload's own */
}

/* Returns a setting's name without the host's prefix: a user may write OMPI_MCA_coll for coll. */
static const char *bare_name(const host_preset *preset, const char *name)
{
    return name + (text_starts(name, preset->mca_prefix) ? strlen(preset->mca_prefix) : 0);
}

static mcaload_status load_settings(check_target *target, settings *all, mcaload_error *error)
{
    const host_preset *preset = target->preset;
    settings_origin origin = {.project = preset_none.project,
                              .machine = target->request->machine,
                              .site_only = target->world->machine.root != NULL};
    if (preset->variable_prefix) {
        origin.project = preset->project;
        origin.prefix = preset->variable_prefix;
        origin.sysconfdir = site_directory(target);
        origin.foreign_host = preset->title;
    }
    VEC(assignment) given = {0};
    for (size_t i = 0; i < target->request->setting_count; i++) {
        const char *name = bare_name(preset, target->request->settings[i].name);
        /* A name with another prefix is for another of the request's hosts. */
        if (!target->part->shares_settings || name_without_prefix(name) == name)
            VEC_PUSH(target->memory, &given,
                     (assignment){name, target->request->settings[i].value});
    }
    if (target->memory->failed)
        return FAIL_MEMORY(error);
    return settings_load(target->memory, &origin, given.items, given.count, all, error);
}

/* Whether the component is linked into the host, as most are in Open MPI 5. */
static bool is_built_in(const check_target *target, const char *stem)
{
    const host_preset *preset = target->preset;
    VEC_EACH(object, &target->files.host.global)
        if (preset->variable_prefix && preset->entry.count &&
            preset_has_entry(target->memory, preset, stem, &(*object)->file->elf))
            return true;
    return false;
}

/* Checks one list's names. A list from a file or variable may name components that are elsewhere,
 * so only a near miss gets a warning, and none in a site's file, which comes with the package. */
static mcaload_status check_names(check_target *target, target_framework *framework,
                                  mcaload_error *error)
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

mcaload_status lists_check_names(check_target *target, mcaload_error *error)
{
    mcaload_status status = MCALOAD_OK;
    for (size_t i = 0; !status && i < target->frameworks.count; i++)
        if (target->frameworks.items[i]->list.set)
            status = check_names(target, target->frameworks.items[i], error);
    return status;
}

/* Reads the files that the preset's tune parameters name. `tuned` takes over the warnings. */
static mcaload_status read_tune_files(arena *memory, const host_preset *preset, const settings *all,
                                      settings *tuned, mcaload_error *error)
{
    *tuned = (settings){.origin = all->origin, .home = all->home, .warnings = all->warnings};
    mcaload_status status = MCALOAD_OK;
    VEC_EACH(name, &preset->tune_parameters) {
        const setting *set = settings_find(all, *name);
        const string_vec paths = set ? words_split(memory, set->value, ",") : (string_vec){0};
        /* The first file wins, so it is read last. */
        for (size_t i = paths.count; !status && i-- > 0;)
            status = param_file_read(memory, tuned,
                                     settings_named_path(memory, all, set, paths.items[i]),
                                     SOURCE_NAMED_FILE, error);
    }
    return status;
}

/* Returns the other name of a framework's list, as "ompi_coll" for coll, or NULL. */
static const char *long_name_of(arena *memory, const host_preset *preset, const char *framework)
{
    VEC_EACH(group, &preset->long_names) {
        const string_vec names = text_split(memory, *group, ":,");
        for (size_t i = 1; i < names.count; i++)
            if (text_equal(names.items[i], framework))
                return text_format(memory, "%s_%s", names.items[0], framework);
    }
    return NULL;
}

static const setting *last_named(const settings *all, source_kind weakest, source_kind strongest,
                                 const char *name)
{
    const setting *last = NULL;
    for (source_kind kind = weakest; kind <= strongest; kind++)
        VEC_EACH(set, &all->layers[kind])
            last = text_equal(set->name, name) ? set : last;
    return last;
}

/* Returns the list's setting in those files, or NULL. Open MPI keeps to whichever of the two names
 * it met first, though a later file is stronger. It reads tune files last; `tuned` may be NULL. */
static const setting *in_files(const settings *all, source_kind weakest, source_kind strongest,
                               const settings *tuned, const char *name, const char *long_name)
{
    for (source_kind kind = weakest; kind <= strongest; kind++)
        VEC_EACH(set, &all->layers[kind]) {
            if (!text_equal(set->name, name) && !text_equal(set->name, long_name))
                continue;
            const setting *later =
                tuned ? last_named(tuned, SOURCE_NAMED_FILE, SOURCE_NAMED_FILE, set->name) : NULL;
            return later ? later : last_named(all, weakest, strongest, set->name);
        }
    return NULL;
}

/* Returns the setting that the host takes for the framework's list, or NULL. */
static const setting *find_list(arena *memory, const host_preset *preset, const settings *all,
                                const settings *tuned, const char *framework)
{
    if (!preset->long_names.count && !preset->tune_parameters.count)
        return settings_find(all, framework);
    const char *long_name = long_name_of(memory, preset, framework);
    const setting *const ranked[] = {
        in_files(all, SOURCE_OVERRIDE_FILE, SOURCE_OVERRIDE_FILE, NULL, framework, long_name),
        last_named(all, SOURCE_COMMAND_LINE, SOURCE_COMMAND_LINE, long_name),
        last_named(all, SOURCE_COMMAND_LINE, SOURCE_COMMAND_LINE, framework),
        last_named(all, SOURCE_ENVIRONMENT, SOURCE_ENVIRONMENT, long_name),
        last_named(all, SOURCE_ENVIRONMENT, SOURCE_ENVIRONMENT, framework),
        in_files(all, SOURCE_SITE_FILE, SOURCE_NAMED_FILE, tuned, framework, long_name),
        in_files(tuned, SOURCE_NAMED_FILE, SOURCE_NAMED_FILE, NULL, framework, long_name)};
    for (size_t i = 0; i < COUNT_OF(ranked); i++)
        if (ranked[i])
            return ranked[i];
    return NULL;
}

/* Replaces each old name in the list that no plugin has any more. */
static void resolve_aliases(arena *memory, const host_preset *preset, target_framework *framework)
{
    VEC_EACH(alias, &preset->aliases) {
        const string_vec fields = text_split(memory, *alias, ":");
        if (fields.count < 3 || !text_equal(fields.items[0], framework->name) ||
            is_among(fields.items[1], &framework->names))
            continue;
        VEC_EACH(name, &framework->list.names)
            *name = text_equal(*name, fields.items[1]) ? fields.items[2] : *name;
    }
    VEC_SORT(&framework->list.names, text_compare);
}

static mcaload_status read_list(check_target *target, const settings *all, const settings *tuned,
                                target_framework *framework, mcaload_error *error)
{
    arena *memory = target->memory;
    const setting *set = find_list(memory, target->preset, all, tuned, framework->name);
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
    resolve_aliases(memory, target->preset, framework);
    return status;
}

static void note_used_settings(check_target *target)
{
    const host_preset *preset = target->preset;
    for (size_t i = 0; i < target->request->setting_count; i++) {
        const char *given = target->request->settings[i].name;
        const char *name = bare_name(preset, given);
        bool used = text_equal(name, preset->list_variable) || text_equal(name, PARAM_FILES_NAME) ||
                    is_among(name, &preset->tune_parameters);
        VEC_EACH(framework, &target->frameworks)
            used |= text_equal(name, (*framework)->name) ||
                    ((*framework)->list.set && text_equal(name, (*framework)->list.set->name));
        if (used)
            VEC_PUSH(target->memory, &target->settings_used, given);
    }
}

mcaload_status lists_apply(check_target *target, mcaload_error *error)
{
    settings all, tuned;
    mcaload_status status = load_settings(target, &all, error);
    if (status || (status = read_tune_files(target->memory, target->preset, &all, &tuned, error)))
        return status;
    target->warnings = tuned.warnings;
    VEC_EACH(framework, &target->frameworks)
        if ((status = read_list(target, &all, &tuned, *framework, error)))
            return status;
    note_used_settings(target);
    VEC_EACH(plugin, &target->plugins)
        (*plugin)->excluded =
            (*plugin)->framework && !list_admits(&(*plugin)->framework->list, (*plugin)->name);
    return MCALOAD_OK;
}
