#include "catalog/globals.h"

#include "config/places.h"
#include "config/suggest.h"

static const char *nearest_global(const char *name)
{
    const char *names[] = {spec_component_path.name, spec_param_files.name, spec_isolation.name,
                           spec_verify.name};
    return suggest_nearest(name, &(string_vec){.items = names, .count = COUNT_OF(names)});
}

bool globals_claim(const char *name)
{
    return text_starts(name, "mca_") || text_starts(name, "mcaload_") || nearest_global(name);
}

static void warn_of_misspellings(arena *memory, settings *all)
{
    VEC_EACH(each, &all->in_force) {
        const char *name = (*each)->name, *nearest = nearest_global(name);
        if (nearest && !text_equal(name, nearest))
            warn(memory, &all->warnings, "%s: there is no parameter %s; did you mean %s?",
                 (*each)->source, name, nearest);
        else if (!nearest && globals_claim(name))
            warn(memory, &all->warnings, "%s: there is no parameter %s", (*each)->source, name);
    }
}

mcaload_status globals_read(arena *memory, settings *all, const char *default_path, globals *read,
                            mcaload_error *error)
{
    const struct {
        const mcaload_param *spec;
        param *value;
    } rows[] = {{&spec_component_path, &read->component_path},
                {&spec_param_files, &read->param_files},
                {&spec_isolation, &read->isolation},
                {&spec_verify, &read->verify}};
    default_path = default_path ? default_path : place_of_components(memory);
    warn_of_misspellings(memory, all);
    mcaload_status status = MCALOAD_OK;
    for (size_t i = 0; status == MCALOAD_OK && i < COUNT_OF(rows); i++) {
        const mcaload_param *spec = rows[i].spec;
        status = param_resolve(memory, settings_find(all, spec->name), spec->name, spec,
                               spec->default_value ? spec->default_value : default_path,
                               rows[i].value, error);
    }
    return status;
}
