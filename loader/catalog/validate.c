#include "catalog/validate.h"

#include "base/spelling.h"
#include "config/param.h"

bool is_framework_name(const char *name)
{
    return is_name(name, "") && strlen(name) <= LONGEST_NAME && !text_equal(name, "mca") &&
           !text_equal(name, "mcaload");
}

const char *declaration_defect(arena *memory, const mcaload_param *spec, bool of_framework)
{
    if (of_framework && text_equal(spec->name, spec_verbose.name))
        return "is one that mcaload declares for every framework";
    if (!of_framework && (text_equal(spec->name, spec_priority.name) ||
                          text_equal(spec->name, spec_component_isolation.name)))
        return "is one that mcaload declares for every component";
    if (spec->name && strlen(spec->name) > LONGEST_NAME)
        return "has a name of over 100 characters";
    return param_validate(memory, spec);
}

static const mcaload_param *find_spec(const manifest *found, const char *name)
{
    VEC_EACH(spec, &found->params)
        if (text_equal(spec->name, name))
            return spec;
    return NULL;
}

static const char *find_range_defect(arena *memory, const manifest *found, const clause *range)
{
    param value = {.spec = find_spec(found, range->subject)};
    if (!value.spec ||
        (value.spec->type != MCALOAD_TYPE_INT && value.spec->type != MCALOAD_TYPE_SIZE &&
         value.spec->type != MCALOAD_TYPE_REAL))
        return "has a range, but is not declared as an integer, a size or a real";
    if (manifest_clause(found, CLAUSE_RANGE, range->subject) != range)
        return "has two ranges";
    const char *const bounds[] = {range->first, range->second};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const char *defect = *bounds[i] ? param_parse(memory, value.spec, bounds[i], &value) : NULL;
        if (defect)
            return text_format(memory, "has the bound \"%.80s\", which %s", bounds[i], defect);
    }
    param_parse(memory, value.spec, value.spec->default_value, &value);
    const char *defect = param_bound(memory, &value, range->first, range->second);
    return defect ? text_format(memory, "has a default that %s", defect) : NULL;
}

static const char *find_former_name_defect(arena *memory, const manifest *found,
                                           const clause *former)
{
    const char *prefix = TEXT_CONCAT(memory, found->framework, "_");
    const char *own = TEXT_CONCAT(memory, prefix, found->name, "_");
    if (!find_spec(found, former->subject) &&
        (found->is_framework || !text_equal(former->subject, spec_priority.name)))
        return "has a former name, but is not declared";
    if (!is_name(former->first, "_") || !text_starts(former->first, prefix))
        return text_format(memory, "has the former name %.100s, which must be in full, as in %sx",
                           former->first, own);
    if (text_starts(former->first, own) && find_spec(found, former->first + strlen(own)))
        return text_format(memory, "has the former name %.100s, which is in use", former->first);
    return NULL;
}

/* A pattern is compiled only for a value that is set, since a stranger's may take very long. */
static const char *find_param_clause_defect(arena *memory, const manifest *found,
                                            const clause *each)
{
    const mcaload_param *spec = find_spec(found, each->subject);
    if (each->kind == CLAUSE_PATTERN && (!spec || spec->type != MCALOAD_TYPE_STRING))
        return "has a pattern, but is not declared as a string";
    if (each->kind == CLAUSE_RANGE)
        return find_range_defect(memory, found, each);
    return each->kind == CLAUSE_DEPRECATED ? find_former_name_defect(memory, found, each) : NULL;
}

static elf_defect param_defect(arena *memory, const char *name, const char *defect)
{
    return (elf_defect){.cause = text_format(memory,
                                             "its manifest needs mending: the parameter %.100s %s",
                                             name, defect),
                        .cure = "correct the manifest, and rebuild"};
}

static elf_defect find_clause_defect(arena *memory, const manifest *found)
{
    size_t requirements = 0;
    VEC_EACH(each, &found->clauses) {
        if (each->kind == CLAUSE_REQUIRES &&
            (!is_framework_name(each->subject) || ++requirements > MOST_REQUIREMENTS))
            return (elf_defect){
                .cause =
                    text_format(memory, "its manifest cannot require \"%.100s\"", each->subject),
                .cure = "rebuild it with up to 16 frameworks, each named in letters and digits"};
        const char *defect = find_param_clause_defect(memory, found, each);
        if (defect)
            return param_defect(memory, each->subject, defect);
    }
    return (elf_defect){0};
}

elf_defect manifest_validate(arena *memory, const manifest *found)
{
    if (!is_framework_name(found->framework))
        return (elf_defect){
            .cause = text_format(memory, "its manifest names the framework \"%.100s\"",
                                 found->framework),
            .cure =
                "rebuild it with up to 100 letters and digits there, other than mca and mcaload"};
    if (!is_name(found->name, "_") || strlen(found->name) > LONGEST_NAME ||
        (text_equal(found->name, "base") && !found->is_framework))
        return (elf_defect){
            .cause =
                text_format(memory, "its manifest names the component \"%.100s\"", found->name),
            .cure =
                "rebuild it with up to 100 letters, digits and underscores there, other than base"};
    if (found->is_framework && found->oldest_interface_version > found->interface_version)
        return (elf_defect){.cause = "its oldest interface version is above its newest",
                            .cure = "give MCALOAD_FRAMEWORK() the newest first, and rebuild"};
    VEC_EACH(spec, &found->params) {
        const char *defect = declaration_defect(memory, spec, found->is_framework);
        if (defect)
            return param_defect(memory, spec->name, defect);
    }
    return find_clause_defect(memory, found);
}

const char *manifest_defect_text(arena *memory, const manifest_result *result)
{
    if (result->state != MANIFEST_FOUND)
        return text_format(memory, "%s; %s", result->cause, result->cure);
    const elf_defect defect = manifest_validate(memory, &result->found);
    return defect.cause ? text_format(memory, "%s; %s", defect.cause, defect.cure) : NULL;
}

static bool params_equal(const mcaload_param *a, const mcaload_param *b)
{
    return text_equal(a->name, b->name) && a->type == b->type && a->per_rank == b->per_rank &&
           text_equal(a->default_value, b->default_value) && text_equal(a->choices, b->choices) &&
           text_equal(a->help, b->help);
}

bool manifest_equal(const manifest *a, const manifest *b)
{
    if (a->interface_version != b->interface_version || a->priority != b->priority ||
        !text_equal(a->release, b->release) || !text_equal(a->summary, b->summary) ||
        !text_equal(a->isolation, b->isolation) || a->params.count != b->params.count ||
        a->clauses.count != b->clauses.count)
        return false;
    for (size_t i = 0; i < a->clauses.count; i++)
        if (clause_compare(&a->clauses.items[i], &b->clauses.items[i]))
            return false;
    for (size_t i = 0; i < a->params.count; i++)
        if (!params_equal(&a->params.items[i], &b->params.items[i]))
            return false;
    return true;
}
