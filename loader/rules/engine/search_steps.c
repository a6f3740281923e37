#include "rules/engine/search_steps.h"

enum {
    MOST_IN_A_ROW = 6
};

const char *search_route_name(arena *memory, ldso_route route)
{
    static const char *const kinds[] = {[LDSO_BY_PATH] = "the name is a path",
                                        [LDSO_BY_RPATH] = "RPATH",
                                        [LDSO_BY_LIBRARY_PATH] = "LD_LIBRARY_PATH",
                                        [LDSO_BY_RUNPATH] = "RUNPATH",
                                        [LDSO_BY_CACHE] = "ld.so.cache",
                                        [LDSO_BY_SYSTEM] = "system"};
    return route.owner
               ? text_format(memory, "%s of %s", kinds[route.kind], path_name(route.owner->path))
               : kinds[route.kind];
}

static const char *outcome_text(arena *memory, const ldso_step *step, const ldso_object *requester)
{
    const char *asker = requester ? path_name(requester->path) : "";
    switch (step->outcome) {
    case LDSO_ABSENT:
        if (step->directory)
            return text_format(memory, "not in %s", step->directory);
        if (step->route.kind == LDSO_BY_PATH)
            return text_format(memory, "nothing usable at %s", step->path);
        return step->path ? "its entry is of no use" : "no entry";
    case LDSO_NO_DIRECTORY:
        return text_format(memory, "no directory %s", step->directory);
    case LDSO_PINNED_OUT:
        return text_format(memory, "a pin skips %s", step->path);
    case LDSO_UNSET:
        return "not set";
    case LDSO_OVERRULED:
        return text_format(memory, "not used, since %s has a RUNPATH", asker);
    case LDSO_NOT_INHERITED:
        return "not used, since a RUNPATH is not inherited";
    case LDSO_BARRED:
        return text_format(memory, "not used, since %s is linked with -z nodefaultlib", asker);
    default:
        return text_format(memory, "skips %s, which %s", step->path, step->file->defect.cause);
    }
}

static bool lacks_file(const ldso_step *step, ldso_route route)
{
    return step->outcome == LDSO_ABSENT && step->directory && step->route.kind == route.kind &&
           step->route.owner == route.owner;
}

string_vec search_steps_text(arena *memory, const ldso_steps *steps, const ldso_object *requester)
{
    string_vec rows = {0};
    for (size_t i = 0; i < steps->count;) {
        const ldso_step *first = &steps->items[i++];
        if (first->outcome == LDSO_CHOSEN || first->outcome == LDSO_SHADOWED)
            continue;
        text row = {.memory = memory};
        text_add(&row, "%s: %s", search_route_name(memory, first->route),
                 outcome_text(memory, first, requester));
        for (int joined = 1; lacks_file(first, first->route) && joined < MOST_IN_A_ROW &&
                             i < steps->count && lacks_file(&steps->items[i], first->route);
             joined++)
            text_add(&row, ", %s", steps->items[i++].directory);
        VEC_PUSH(memory, &rows, text_string(&row));
    }
    return rows;
}
