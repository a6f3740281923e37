#include "hosts/synonyms.h"

#include "config/file.h"

mcaload_status synonyms_read_tune_files(arena *memory, const check_preset *preset,
                                        const settings *all, settings *tuned, mcaload_error *error)
{
    *tuned = (settings){.origin = all->origin, .home = all->home, .warnings = all->warnings};
    mcaload_status status = MCALOAD_OK;
    VEC_EACH(name, &preset->tune_parameters) {
        const setting *set = settings_find(all, *name);
        const string_vec paths = set ? text_split(memory, set->value, ",") : (string_vec){0};
        /* The first file wins, so it is read last. */
        for (size_t i = paths.count; !status && i-- > 0;)
            if (*paths.items[i])
                status = file_read_settings(memory, tuned,
                                            settings_named_path(memory, all, set, paths.items[i]),
                                            SOURCE_NAMED_FILE, error);
    }
    return status;
}

/* "ompi_coll" for coll, or NULL. */
static const char *long_name_of(arena *memory, const check_preset *preset, const char *framework)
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

/* Of the two names, Open MPI keeps to the one that it met first, though a later file is stronger.
 * It reads tune files last; `tuned` may be NULL. */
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

const setting *synonyms_find_list(arena *memory, const check_preset *preset, const settings *all,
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

void synonyms_resolve_aliases(arena *memory, const check_preset *preset, check_framework *framework)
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
