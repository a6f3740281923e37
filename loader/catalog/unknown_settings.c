#include "catalog/unknown_settings.h"

#include "base/spelling.h"
#include "config/suggest.h"

const char *name_after(const char *name, const char *framework)
{
    const size_t length = strlen(framework);
    return text_starts(name, framework) && name[length] == '_' ? name + length + 1 : NULL;
}

static const char *nearest_of_one(const char *typed, const char *name)
{
    return suggest_nearest(typed, &(string_vec){.items = &name, .count = 1});
}

bool unknown_settings_may_be_declared(const catalog *built, const char *name)
{
    const char *rest = name_after(name, built->framework);
    if (!rest)
        return false;
    const char *own = name_after(rest, "base");
    if (own && !built->declared && !nearest_of_one(own, spec_verbose.name))
        return true;
    VEC_EACH(entry, &built->entries)
        if (!entry->described && name_after(rest, entry->name))
            return true;
    return false;
}

static void add_names(arena *memory, const param_vec *params, string_vec *names, string_vec *former)
{
    VEC_EACH(each, params) {
        VEC_PUSH(memory, names, each->name);
        VEC_EACH(name, &each->former_names)
            VEC_PUSH(memory, former, *name);
    }
}

/* Former names go to `former`, since they are not to be suggested. */
static string_vec declared_names(arena *memory, const catalog *built, string_vec *former)
{
    string_vec names = {0};
    VEC_PUSH(memory, &names, built->framework);
    add_names(memory, &built->params, &names, former);
    VEC_EACH(entry, &built->entries) {
        add_names(memory, &entry->params, &names, former);
        if (!entry->described)
            VEC_PUSH(memory, &names,
                     text_format(memory, "%s_%s_priority", built->framework, entry->name));
    }
    return names;
}

void unknown_settings_warn_within(arena *memory, const settings *all, const catalog *built,
                                  string_vec *warnings)
{
    string_vec names = {0}, former = {0};
    VEC_EACH(each, &all->in_force) {
        const char *name = (*each)->name;
        const size_t length = strlen(built->framework);
        if (!text_starts(name, built->framework) || !name[length] ||
            !strchr(NAME_PUNCTUATION, name[length]) || warnings_full(warnings))
            continue;
        if (!names.count)
            names = declared_names(memory, built, &former);
        if (!is_among(name, &names) && !is_among(name, &former) &&
            !unknown_settings_may_be_declared(built, name))
            warn(memory, warnings, "%s: there is no parameter %s%s", (*each)->source, name,
                 suggest_phrase(memory, name, &names));
    }
}

void unknown_settings_warn_outside(arena *memory, const settings *all, const inventory *found,
                                   const char *opening, string_vec *warnings)
{
    VEC_EACH(each, &all->in_force) {
        const char *name = (*each)->name, *rest = name + name_span(name, "");
        const char *framework = text_slice(memory, name, (size_t)(rest - name));
        if (warnings_full(warnings) || text_equal(framework, opening) ||
            is_among(framework, &found->frameworks) || globals_claim(name))
            continue;
        const char *nearest = opening ? nearest_of_one(framework, opening)
                                      : suggest_nearest(framework, &found->frameworks);
        if (nearest)
            warn(memory, warnings, "%s: there is no parameter %s; did you mean %s%s?",
                 (*each)->source, name, nearest, in_lower_case(memory, rest));
        else if (!opening)
            warn(memory, warnings,
                 "%s: %s has no effect here, since the component path has no framework %s",
                 (*each)->source, name, framework);
    }
}
