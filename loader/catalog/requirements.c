#include "catalog/requirements.h"

#include "base/words.h"
#include "config/suggest.h"

typedef struct walk {
    arena *memory;
    const catalog_request *request;
    const catalog_vec *open;
    map judged; /* the catalogs that have been walked, by name */
    mcaload_error *error;
} walk;

/* One component on the way from the first framework to the present one. */
typedef struct step {
    const char *framework;
    const catalog_entry *entry;
    const struct step *before;
} step;

string_vec requirements_of(arena *memory, const manifest *described)
{
    string_vec names = {0};
    if (!described)
        return names;
    VEC_EACH(each, &described->clauses)
        if (each->kind == CLAUSE_REQUIRES)
            VEC_PUSH(memory, &names, each->subject);
    return names;
}

bool requirements_exist(const catalog *built)
{
    for (size_t i = 0; i < built->wanted_count; i++)
        VEC_EACH(each, &built->entries.items[i].described->clauses)
            if (each->kind == CLAUSE_REQUIRES)
                return true;
    return false;
}

/* Fails if `name`, which the last step requires, is a framework on the way. */
static mcaload_status check_for_cycle(const walk *work, const step *last, const char *name)
{
    const char *shown = NULL, *required = name;
    string_vec cures = {0};
    for (const step *at = last; at; required = at->framework, at = at->before) {
        shown = text_format(work->memory, "%s/%s requires %s%s%s", at->framework, at->entry->name,
                            required, shown ? ", " : "", shown ? shown : "");
        VEC_PUSH(work->memory, &cures,
                 TEXT_CONCAT(work->memory, at->framework, "=^", at->entry->name));
        if (text_equal(at->framework, name))
            return FAIL(work->error, MCALOAD_ERR_COMPONENT,
                        "requirements form a cycle: %.600s; leave one of these out, with %s", shown,
                        words_join(work->memory, &cures, " or "));
    }
    return MCALOAD_OK;
}

/* Returns why the framework can give no module, in words that follow its name, or NULL. */
static const char *find_lack(const walk *work, const catalog *other)
{
    arena *memory = work->memory;
    if (other->unshared)
        return "whose modules each serve one request, and are not shared";
    if (other->wanted_count)
        return NULL;
    if (!other->entries.count)
        return text_format(
            memory, "but there is no mca_%s_*.so in \"%s\"; install one, or set %s%s",
            other->framework, work->request->global->component_path.text, spec_component_path.name,
            suggest_phrase(memory, other->framework, &work->request->found->frameworks));
    string_vec reasons = {0};
    VEC_EACH(entry, &other->entries)
        VEC_PUSH(memory, &reasons, text_format(memory, "%s (%.400s)", entry->name, entry->reason));
    return TEXT_CONCAT(memory, "which has no wanted component: ", words_list(memory, &reasons, 3));
}

static mcaload_status follow(walk *work, const step *last, const char *name, const catalog **found);

/* Follows each requirement of the wanted components. `own` is the same catalog, to be changed, or
 * NULL if it is an open framework's and so has been judged before. */
static mcaload_status visit(walk *work, const step *before, const catalog *visited, catalog *own)
{
    for (size_t i = 0; i < visited->wanted_count; i++) {
        const step here = {visited->framework, &visited->entries.items[i], before};
        const string_vec names = requirements_of(work->memory, here.entry->described);
        VEC_EACH(name, &names) {
            const catalog *other;
            const mcaload_status status = follow(work, &here, *name, &other);
            if (status != MCALOAD_OK)
                return status;
            const char *lack = find_lack(work, other);
            if (!own || !lack || here.entry->standing == STANDING_UNMET)
                continue;
            own->entries.items[i].standing = STANDING_UNMET;
            own->entries.items[i].reason =
                text_format(work->memory, "it requires the framework %s, %s", *name, lack);
        }
    }
    if (own)
        catalog_sort(own);
    return MCALOAD_OK;
}

static mcaload_status follow(walk *work, const step *last, const char *name, const catalog **found)
{
    mcaload_status status = check_for_cycle(work, last, name);
    if (status != MCALOAD_OK)
        return status;
    const catalog **known =
        map_obtain(work->memory, &work->judged, name, strlen(name), sizeof *known, NULL);
    if (!known)
        return FAIL_MEMORY(work->error);
    if ((*found = *known))
        return MCALOAD_OK;
    VEC_EACH(each, work->open)
        if (!*found && text_equal((*each)->framework, name))
            *found = *each;
    catalog *own = NULL;
    if (!*found) {
        catalog_request request = *work->request;
        request.framework = name;
        request.host = NULL;
        string_vec warnings = {0}; /* the framework gives them when it is opened */
        *found = own = ARENA_NEW(work->memory, catalog);
        status = own ? catalog_build(work->memory, &request, own, &warnings, work->error)
                     : FAIL_MEMORY(work->error);
    }
    *known = *found;
    return status == MCALOAD_OK ? visit(work, last, *found, own) : status;
}

mcaload_status requirements_judge(arena *memory, const catalog_request *request,
                                  const catalog_vec *open, catalog *built, mcaload_error *error)
{
    walk work = {.memory = memory, .request = request, .open = open, .error = error};
    const mcaload_status status = visit(&work, NULL, built, built);
    return memory->failed ? FAIL_MEMORY(error) : status;
}
