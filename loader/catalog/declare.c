#include "catalog/declare.h"

#include "catalog/validate.h"

#include <unistd.h>

/* A component or a framework, as the owner of parameters. */
typedef struct param_owner {
    const char *prefix;        /* of their full names */
    const manifest *described; /* has their ranges, patterns and former names */
    param_vec *params;
} param_owner;

/* Avoids printf, since every start of every rank does this for every component. */
static const char *in_decimal(arena *memory, int number)
{
    char digits[sizeof "-2147483648"], *const end = digits + sizeof digits, *start = end;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    return text_slice(memory, start, (size_t)(end - start));
}

/* Returns the setting from the strongest source, under any of the parameter's names. Within one
 * source the present name wins. */
static const setting *find_setting(const declarer *work, const char *name,
                                   const string_vec *former_names)
{
    const setting *chosen = settings_find(work->request->all, name);
    VEC_EACH(former, former_names) {
        const setting *set = settings_find(work->request->all, *former);
        if (!set)
            continue;
        const bool wins = !chosen || set->kind > chosen->kind;
        warn(work->memory, work->warnings, "%s: %s is deprecated; write %s%s", set->source, *former,
             name,
             wins ? "" : text_format(work->memory, " (the value from %s holds)", chosen->source));
        chosen = wins ? set : chosen;
    }
    return chosen;
}

/* Adds a parameter to its owner's. `default_number` is the default's value, or NULL if that must be
 * parsed from its text. */
static mcaload_status declare(const declarer *work, const param_owner *owner,
                              const mcaload_param *spec, const char *default_value,
                              const int64_t *default_number)
{
    const char *name = TEXT_CONCAT(work->memory, owner->prefix, spec->name);
    string_vec former_names = {0};
    VEC_EACH(each, &owner->described->clauses)
        if (each->kind == CLAUSE_DEPRECATED && text_equal(each->subject, spec->name))
            VEC_PUSH(work->memory, &former_names, each->first);
    const setting *set = find_setting(work, name, &former_names);
    param value = {.name = name,
                   .spec = spec,
                   .default_value = default_value,
                   .text = default_value,
                   .number = default_number ? *default_number : 0};
    const mcaload_status status =
        default_number && !set
            ? MCALOAD_OK
            : param_resolve(work->memory, set, name, spec, default_value, &value, work->error);
    if (status != MCALOAD_OK)
        return status;
    const clause *range = manifest_clause(owner->described, CLAUSE_RANGE, spec->name);
    const char *defect =
        range ? param_bound(work->memory, &value, range->first, range->second) : NULL;
    const clause *pattern =
        set ? manifest_clause(owner->described, CLAUSE_PATTERN, spec->name) : NULL;
    if (pattern)
        defect = param_match(work->memory, &value, pattern->first, pattern->second);
    if (defect)
        return param_refuse(&value, defect, work->error);
    value.former_names = former_names;
    return VEC_PUSH(work->memory, owner->params, value) ? MCALOAD_OK : FAIL_MEMORY(work->error);
}

static mcaload_status declare_each(const declarer *work, const param_owner *owner,
                                   const mcaload_param *specs, size_t count)
{
    mcaload_status status = MCALOAD_OK;
    for (size_t i = 0; status == MCALOAD_OK && i < count; i++)
        status = declare(work, owner, &specs[i], specs[i].default_value, NULL);
    return status;
}

mcaload_status declare_component(const declarer *work, catalog_entry *entry)
{
    const manifest *described = entry->described;
    VEC_RESERVE(work->memory, &entry->params, 2 + described->params.count);
    /* A user's mcaload_isolation beats what the manifest requests. */
    const param *global = &work->request->global->isolation;
    const char *requested = global->set ? NULL : described->isolation;
    const int64_t priority = described->priority;
    const param_owner owner = {
        TEXT_CONCAT(work->memory, work->request->framework, "_", entry->name, "_"), described,
        &entry->params};
    mcaload_status status =
        declare(work, &owner, &spec_priority, in_decimal(work->memory, (int)priority), &priority);
    if (status == MCALOAD_OK)
        status = declare(work, &owner, &spec_component_isolation,
                         requested ? requested : global->text, requested ? NULL : &global->number);
    return status ? status
                  : declare_each(work, &owner, described->params.items, described->params.count);
}

/* Returns the declaration behind the first sound mca_<framework>.framework of the component path,
 * or an empty manifest. */
static manifest read_linked_declaration(const declarer *work)
{
    const char *framework = work->request->framework;
    const char *link = TEXT_CONCAT(work->memory, "mca_", framework, ".framework");
    VEC_EACH(directory, &work->request->found->directories) {
        const char *path = path_join(work->memory, *directory, link);
        if (readlink(path, &(char){0}, 1) < 0 && errno != EINVAL)
            continue;
        const manifest_result result = manifest_read_file(work->memory, path, framework, "base");
        const char *defect =
            result.state == MANIFEST_ABSENT
                ? "does not declare the framework; link to the file with its MCALOAD_FRAMEWORK()"
                : manifest_defect_text(work->memory, &result);
        if (!defect)
            return result.found;
        warn(work->memory, work->warnings, "skipping %s: %s", path, defect);
    }
    return (manifest){0};
}

/* Leaves `found` empty if the framework has no MCALOAD_FRAMEWORK. */
static mcaload_status find_declaration(const declarer *work, manifest *found)
{
    const catalog_request *request = work->request;
    const manifest_result loaded =
        request->declared_in
            ? manifest_read_loaded(work->memory, request->declared_in, request->framework, "base")
            : (manifest_result){.state = MANIFEST_ABSENT};
    if (loaded.state == MANIFEST_ABSENT && !(request->host && request->declared_in)) {
        *found = request->host ? (manifest){0} : read_linked_declaration(work);
        return MCALOAD_OK;
    }
    *found = loaded.found;
    const char *defect = manifest_defect_text(work->memory, &loaded);
    return defect ? FAIL(work->error, MCALOAD_ERR_USAGE, "the declaration of the framework %s: %s",
                         request->framework, defect)
                  : MCALOAD_OK;
}

mcaload_status declare_framework(const declarer *work, catalog *built)
{
    const mcaload_framework_options *host = work->request->host;
    manifest described;
    mcaload_status status = find_declaration(work, &described);
    built->declared = host || described.is_framework;
    built->unshared = manifest_clause(&described, CLAUSE_UNSHARED, "") != NULL;
    built->interface_version = host ? host->interface_version : described.interface_version;
    built->oldest_interface_version =
        host ? host->oldest_interface_version : described.oldest_interface_version;
    const param_owner owner = {TEXT_CONCAT(work->memory, built->framework, "_base_"), &described,
                               &built->params};
    if (status == MCALOAD_OK)
        status = list_read(work->memory, work->request->all, built->framework, &built->list,
                           work->warnings, work->error);
    if (status == MCALOAD_OK)
        status = param_resolve(work->memory, built->list.set, built->framework, &spec_list, "",
                               &built->list_param, work->error);
    if (status == MCALOAD_OK)
        status = declare_each(work, &owner, &spec_verbose, 1);
    if (status == MCALOAD_OK)
        status = declare_each(work, &owner, described.params.items, described.params.count);
    for (size_t i = 0; status == MCALOAD_OK && host && i < host->param_count; i++)
        status = param_find(&built->params, host->params[i].name)
                     ? FAIL(work->error, MCALOAD_ERR_USAGE, "the parameter %s%s is declared twice",
                            owner.prefix, host->params[i].name)
                     : declare_each(work, &owner, &host->params[i], 1);
    return status;
}
