#include "catalog/judge.h"

#include "config/param.h"
#include "config/spelling.h"

#include <string.h>

bool is_framework_name(const char *name)
{
    return is_name(name, "") && strlen(name) <= LONGEST_NAME && !text_equal(name, "mca") &&
           !text_equal(name, "mcaload");
}

static const char *judge_param(arena *memory, const mcaload_param *spec)
{
    if (text_equal(spec->name, spec_priority.name) ||
        text_equal(spec->name, spec_component_isolation.name))
        return "is one that mcaload declares for every component";
    if (strlen(spec->name) > LONGEST_NAME)
        return "has a name of over 100 characters";
    return param_judge(memory, spec);
}

const char *manifest_judge(arena *memory, const manifest *found)
{
    if (!is_framework_name(found->framework))
        return text_format(memory,
                           "its manifest names the framework \"%.100s\"; rebuild it with up to 100 "
                           "letters and digits there, other than mca and mcaload",
                           found->framework);
    if (!is_name(found->name, "_") || strlen(found->name) > LONGEST_NAME ||
        text_equal(found->name, "base"))
        return text_format(memory,
                           "its manifest names the component \"%.100s\"; rebuild it with up to 100 "
                           "letters, digits and underscores there, other than base",
                           found->name);
    VEC_EACH(spec, &found->params) {
        const char *problem = judge_param(memory, spec);
        if (problem)
            return text_format(memory, "its manifest needs mending: the parameter %.100s %s",
                               spec->name, problem);
    }
    return NULL;
}
