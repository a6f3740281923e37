#include "config/settings.h"

#include "base/spelling.h"
#include "config/param_file.h"
#include "config/places.h"

#include <unistd.h>

static const char *copy_or_null(arena *memory, const char *string)
{
    return string ? text_copy(memory, string) : NULL;
}

static mcaload_status add_given(arena *memory, settings *all, source_kind kind, assignment given,
                                mcaload_error *error)
{
    const char *bare = name_without_prefix(given.name);
    if (!is_name(given.name, NAME_PUNCTUATION))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "\"%s\" is not a parameter's name, which has letters, digits and underscores",
                    given.name);
    if (bare != given.name)
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s is the name of an environment variable; the parameter is %s", given.name,
                    bare);
    if (given.value)
        settings_add(memory, all,
                     (setting){.name = given.name, .value = given.value, .kind = kind});
    return MCALOAD_OK;
}

static const char *in_capitals(arena *memory, const char *string, size_t length)
{
    char *capitals = ARENA_ARRAY(memory, char, length + 1);
    for (size_t i = 0; capitals && i < length; i++)
        capitals[i] = (char)(string[i] == '-' ? '_' : ascii_upper(string[i]));
    return capitals ? capitals : "";
}

static void read_environment(arena *memory, settings *all, const char *const *entries, size_t count)
{
    const char *prefix = text_format(memory, "%s_MCA_", all->origin.prefix);
    const size_t length = strlen(prefix);
    /* Backwards, so that of two variables of one name the first wins, as it does for getenv(). */
    while (length && count--) {
        const char *entry = entries[count], *equals = strchr(entry, '=');
        if (!equals || (size_t)(equals - entry) <= length || ascii_upper(entry[0]) != prefix[0] ||
            !text_equal(in_capitals(memory, entry, length), prefix))
            continue;
        const char *variable = text_slice(memory, entry, (size_t)(equals - entry));
        if (memory->failed)
            return;
        if (text_starts(variable, prefix))
            settings_add(memory, all,
                         (setting){.name = variable + length,
                                   .value = equals + 1,
                                   .kind = SOURCE_ENVIRONMENT,
                                   .place = variable});
        else
            warn(memory, &all->warnings, "the variable %s has no effect; did you mean %s%s?",
                 variable, prefix, variable + length);
    }
}

/* Returns the strongest setting of PARAM_FILES_NAME, if any, among the sources read so far. */
static const setting *choice_of_files(const settings *all)
{
    const setting *choice = NULL;
    for (int kind = SOURCE_ENVIRONMENT; kind < SOURCE_KINDS; kind++)
        VEC_EACH(each, &all->layers[kind])
            if (text_equal(each->name, PARAM_FILES_NAME))
                choice = each;
    return choice;
}

static mcaload_status read_named_files(arena *memory, settings *all, const setting *choice,
                                       mcaload_error *error)
{
    const string_vec paths =
        text_split(memory, choice->value, all->origin.foreign_host ? "," : ",:");
    for (size_t i = paths.count; i--;) {
        const char *path =
            settings_expand_home(memory, all->home, trim_blanks(memory, paths.items[i]));
        const mcaload_status status =
            *path ? param_file_read(memory, all, settings_named_path(memory, all, choice, path),
                                    SOURCE_NAMED_FILE, error)
                  : MCALOAD_OK;
        if (status != MCALOAD_OK)
            return FAIL(error, status, "%s (%s names this file in " PARAM_FILES_NAME ")",
                        error ? error->message : "", choice->source);
    }
    return MCALOAD_OK;
}

static mcaload_status read_site_file(arena *memory, settings *all, source_kind kind,
                                     mcaload_error *error)
{
    const char *name = text_format(memory, "%s-mca-params%s.conf", all->origin.project,
                                   kind == SOURCE_OVERRIDE_FILE ? "-override" : "");
    return param_file_read(memory, all, path_join(memory, all->origin.sysconfdir, name), kind,
                           error);
}

static bool switches_files_off(arena *memory, const setting *choice)
{
    return choice && ascii_equal_in_any_case(trim_blanks(memory, choice->value), "none");
}

/* Open MPI reads named files in place of the usual two; we read them on top. */
static mcaload_status read_files(arena *memory, settings *all, mcaload_error *error)
{
    const bool foreign = all->origin.foreign_host != NULL;
    const setting *choice = choice_of_files(all);
    if (foreign && switches_files_off(memory, choice))
        return MCALOAD_OK;
    mcaload_status status = read_site_file(memory, all, SOURCE_OVERRIDE_FILE, error);
    choice = foreign ? choice : choice_of_files(all);
    if (status != MCALOAD_OK || switches_files_off(memory, choice))
        return status;
    if (foreign && choice)
        return read_named_files(memory, all, choice, error);
    status = read_site_file(memory, all, SOURCE_SITE_FILE, error);
    if (status == MCALOAD_OK && all->home)
        status = param_file_read(
            memory, all,
            path_join(memory, all->home,
                      text_format(memory, ".%s/mca-params.conf", all->origin.project)),
            SOURCE_USER_FILE, error);
    return status == MCALOAD_OK && choice ? read_named_files(memory, all, choice, error) : status;
}

static void put_in_force(arena *memory, settings *all, setting *strongest)
{
    if (strongest->kind < SOURCE_ENVIRONMENT && text_equal(strongest->name, PARAM_FILES_NAME)) {
        warn(memory, &all->warnings,
             "%s: " PARAM_FILES_NAME " has no effect in this file; set %s_MCA_" PARAM_FILES_NAME,
             strongest->source, all->origin.prefix);
        return;
    }
    strongest->shadowed = settings_find(all, strongest->name);
    map_put_string(memory, &all->by_name, strongest->name, strongest);
}

static void warn_if_overridden(arena *memory, settings *all, const setting *winner)
{
    const setting *loser = winner->kind == SOURCE_OVERRIDE_FILE ? winner->shadowed : NULL;
    while (loser && loser->kind == SOURCE_OVERRIDE_FILE)
        loser = loser->shadowed;
    if (loser && loser->kind != SOURCE_SITE_FILE && !text_equal(loser->value, winner->value))
        warn(memory, &all->warnings, "%s: %s=%s has no effect, since %s overrides it with \"%s\"",
             loser->source, loser->name, loser->value, winner->source, winner->value);
}

static mcaload_status rank_settings(arena *memory, settings *all, mcaload_status status,
                                    mcaload_error *error)
{
    for (int kind = 0; status == MCALOAD_OK && kind < SOURCE_KINDS; kind++)
        VEC_EACH(each, &all->layers[kind])
            put_in_force(memory, all, each);
    for (int kind = 0; status == MCALOAD_OK && kind < SOURCE_KINDS; kind++) {
        VEC_EACH(each, &all->layers[kind]) {
            if (settings_find(all, each->name) != each)
                continue;
            VEC_PUSH(memory, &all->in_force, each);
            warn_if_overridden(memory, all, each);
        }
    }
    return memory->failed ? FAIL_MEMORY(error) : status;
}

static settings empty_settings(arena *memory, const settings_origin *origin, const char *home)
{
    const char *project = origin->project;
    return (settings){
        .origin = {.project = text_copy(memory, project),
                   .prefix = origin->prefix ? text_copy(memory, origin->prefix)
                                            : in_capitals(memory, project, strlen(project)),
                   .sysconfdir = origin->sysconfdir ? text_copy(memory, origin->sysconfdir)
                                                    : machine_path(memory, &origin->machine,
                                                                   place_of_site_files(memory)),
                   .machine = origin->machine,
                   .foreign_host = copy_or_null(memory, origin->foreign_host),
                   .site_only = origin->site_only},
        .home = copy_or_null(memory, home)};
}

mcaload_status settings_load(arena *memory, const settings_origin *origin, const assignment *given,
                             size_t given_count, settings *loaded, mcaload_error *error)
{
    if (!is_name(origin->project, "_-"))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "\"%s\" cannot name a project; use letters, digits, _ and -", origin->project);
    const bool site_only = origin->site_only || process_is_privileged();
    const char *home = site_only ? NULL : getenv("HOME");
    *loaded = empty_settings(memory, origin, home && *home ? home : NULL);
    loaded->origin.site_only = site_only;
    size_t count = 0;
    while (!site_only && environ && environ[count])
        count++;
    read_environment(memory, loaded, (const char *const *)environ, count);
    read_environment(memory, loaded, origin->machine.variables.items,
                     origin->machine.variables.count);
    mcaload_status status = MCALOAD_OK;
    for (size_t i = 0; status == MCALOAD_OK && i < given_count; i++)
        status = add_given(memory, loaded, SOURCE_COMMAND_LINE, given[i], error);
    if (status == MCALOAD_OK)
        status = read_files(memory, loaded, error);
    return rank_settings(memory, loaded, status, error);
}

mcaload_status settings_change(arena *memory, const settings *old, assignment change,
                               settings *changed, mcaload_error *error)
{
    const bool rereads_files = text_equal(change.name, PARAM_FILES_NAME);
    *changed = empty_settings(memory, &old->origin, old->home);
    VEC_EACH(warning, &old->warnings)
        VEC_PUSH(memory, &changed->warnings, text_copy(memory, *warning));
    for (int kind = 0; kind < SOURCE_KINDS; kind++) {
        VEC_EACH(each, &old->layers[kind]) {
            setting copy = *each;
            if ((rereads_files && copy.line) ||
                (kind == SOURCE_PROGRAM && text_equal(copy.name, change.name)))
                continue;
            copy.place = copy_or_null(memory, copy.place);
            settings_add(memory, changed, copy);
        }
    }
    for (size_t i = 0; !rereads_files && i < old->files.count; i++) {
        settings_file copy = old->files.items[i];
        copy.path = text_copy(memory, copy.path);
        VEC_PUSH(memory, &changed->files, copy);
    }
    mcaload_status status = add_given(memory, changed, SOURCE_PROGRAM, change, error);
    if (status == MCALOAD_OK && rereads_files)
        status = read_files(memory, changed, error);
    return rank_settings(memory, changed, status, error);
}
