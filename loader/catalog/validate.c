#include "catalog/validate.h"

#include "base/spelling.h"
#include "config/param.h"

bool is_framework_name(const char *name)
{
    return is_name(name, "") && strlen(name) <= LONGEST_NAME && !text_equal(name, "mca") &&
           !text_equal(name, "mcaload");
}

static const char *find_param_defect(arena *memory, const mcaload_param *spec)
{
    if (text_equal(spec->name, spec_priority.name) ||
        text_equal(spec->name, spec_component_isolation.name))
        return "is one that mcaload declares for every component";
    if (strlen(spec->name) > LONGEST_NAME)
        return "has a name of over 100 characters";
    return param_validate(memory, spec);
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
        text_equal(found->name, "base"))
        return (elf_defect){
            .cause =
                text_format(memory, "its manifest names the component \"%.100s\"", found->name),
            .cure =
                "rebuild it with up to 100 letters, digits and underscores there, other than base"};
    VEC_EACH(spec, &found->params) {
        const char *defect = find_param_defect(memory, spec);
        if (defect)
            return (elf_defect){
                .cause = text_format(memory, "its manifest needs mending: the parameter %.100s %s",
                                     spec->name, defect),
                .cure = "correct the manifest, and rebuild"};
    }
    return (elf_defect){0};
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
        !text_equal(a->isolation, b->isolation) || a->params.count != b->params.count)
        return false;
    for (size_t i = 0; i < a->params.count; i++)
        if (!params_equal(&a->params.items[i], &b->params.items[i]))
            return false;
    return true;
}
