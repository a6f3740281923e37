#include "select/framework.h"

#include "base/fork_gate.h"
#include "catalog/requirements.h"
#include "catalog/unknown_settings.h"
#include "catalog/validate.h"
#include "select/instance.h"

#include <string.h>

enum {
    DEBUG_VERBOSITY = 20
};

typedef enum opener {
    BY_HOST,
    BY_COMMAND,
    BY_DEMAND
} opener;

mcaload_framework *framework_hold(mcaload_framework *framework)
{
    atomic_fetch_add(&framework->references, 1);
    return framework;
}

/* Adds a reference to a listed framework, unless its last one has just gone. */
static bool try_hold(mcaload_framework *framework)
{
    size_t count = atomic_load(&framework->references);
    while (count && !atomic_compare_exchange_weak(&framework->references, &count, count + 1))
        continue;
    return count != 0;
}

void mcaload_framework_close(mcaload_framework *framework)
{
    if (!framework || atomic_fetch_sub(&framework->references, 1) != 1)
        return;
    if (framework->is_listed) {
        holdings *alive = context_holdings(&framework->view);
        gated_lock(&alive->lock);
        LIST_REMOVE(framework, link);
        gated_unlock(&alive->lock);
    }
    instances_close(&framework->instances);
    pthread_mutex_destroy(&framework->instances.lock);
    context_drop_view(framework->view);
    arena_free(&framework->fingerprint_memory);
    arena_free(&framework->params_memory);
    arena_free(&framework->memory);
}

const fingerprint *framework_fingerprint(mcaload_framework *framework)
{
    arena *memory = &framework->fingerprint_memory;
    gated_lock(&framework->instances.lock);
    if (!framework->fingerprint.components)
        framework->fingerprint = fingerprint_take(memory, &framework->components);
    const bool failed = memory->failed;
    if (failed) {
        arena_free(memory);
        framework->fingerprint = (fingerprint){0};
    }
    gated_unlock(&framework->instances.lock);
    return failed ? NULL : &framework->fingerprint;
}

const mcaload_services *mcaload_framework_services(const mcaload_framework *framework)
{
    return framework ? &framework->own.table : NULL;
}

/* Replaces what `options` points to with checked copies. */
static mcaload_status copy_options(arena *memory, mcaload_framework_options *options,
                                   mcaload_error *error)
{
    if (options->oldest_interface_version > options->interface_version)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "%s: oldest_interface_version is %d, above the interface_version of %d",
                    options->name, options->oldest_interface_version, options->interface_version);
    if (options->param_count && !options->params)
        return FAIL(error, MCALOAD_ERR_USAGE, "%s: param_count is %zu, but params is NULL",
                    options->name, options->param_count);
    mcaload_param *params = ARENA_ARRAY(memory, mcaload_param, options->param_count);
    for (size_t i = 0; params && i < options->param_count; i++) {
        const mcaload_param *spec = &options->params[i];
        const char *defect = declaration_defect(memory, spec, true);
        if (defect)
            return FAIL(error, MCALOAD_ERR_USAGE, "the parameter %s_base_%s %s", options->name,
                        spec->name ? spec->name : "", defect);
        params[i] = *spec;
        params[i].name = text_copy(memory, spec->name);
        params[i].default_value = text_copy(memory, spec->default_value);
        params[i].help = text_copy(memory, spec->help ? spec->help : "");
        params[i].choices =
            spec->type == MCALOAD_TYPE_ENUM ? text_copy(memory, spec->choices) : NULL;
    }
    options->name = text_copy(memory, options->name);
    options->params = params;
    options->shared_libraries = policy_copy_names(memory, options->shared_libraries);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

static void make_members(mcaload_framework *framework, const char *const *shared_libraries)
{
    arena *memory = &framework->memory;
    const catalog *components = &framework->components;
    framework->members = ARENA_ARRAY(memory, member, components->wanted_count);
    for (size_t i = 0; framework->members && i < components->wanted_count; i++) {
        const catalog_entry *entry = &components->entries.items[i];
        framework->members[i] = (member){
            .listed = entry,
            .framework = components->framework,
            .view = &framework->view,
            .shared_libraries = shared_libraries,
            .log = {.sink = &framework->log,
                    .label = TEXT_CONCAT(memory, components->framework, "/", entry->name)}};
    }
}

/* Reads the verbosity ahead of the other parameters, so that reading the directories is logged
 * before it can hang. */
static mcaload_log_level most_detailed_level(arena *memory, const settings *values,
                                             const char *name)
{
    const setting *set = settings_find(values, text_format(memory, "%s_base_verbose", name));
    param verbose;
    if (!set || param_parse(memory, &spec_verbose, set->value, &verbose) || verbose.number < 1)
        return MCALOAD_LOG_WARNING;
    return verbose.number < DEBUG_VERBOSITY ? MCALOAD_LOG_INFO : MCALOAD_LOG_DEBUG;
}

static void log_catalog(const mcaload_framework *framework)
{
    const char *name = framework->components.framework;
    VEC_EACH(entry, &framework->components.entries) {
        if (entry->standing == STANDING_BROKEN && !entry->requested)
            log_line(&framework->log, MCALOAD_LOG_WARNING, "%s/%s: skipping %s: %s", name,
                     entry->name, entry->path ? entry->path : "this built-in", entry->reason);
        else
            log_line(&framework->log, MCALOAD_LOG_INFO, "%s/%s: %s: %s", name, entry->name,
                     entry->standing == STANDING_WANTED ? "wanted" : "left out", entry->reason);
        VEC_EACH(each, &entry->params)
            log_line(&framework->log, MCALOAD_LOG_DEBUG, "%s = %s, from %s", each->name, each->text,
                     param_source(each));
    }
}

/* The host's other frameworks are held meanwhile, since their catalogs are read. */
static mcaload_status judge_requirements(mcaload_framework *framework,
                                         const catalog_request *request, mcaload_error *error)
{
    arena *memory = &framework->memory;
    holdings *alive = context_holdings(&framework->view);
    VEC(mcaload_framework *) held = {0};
    catalog_vec open = {0};
    gated_lock(&alive->lock);
    for (mcaload_framework *each = LIST_FIRST(&alive->frameworks); each;
         each = LIST_NEXT(each, link))
        if (VEC_PUSH(memory, &held, each) && !try_hold(each))
            held.count--;
    gated_unlock(&alive->lock);
    VEC_EACH(each, &held)
        VEC_PUSH(memory, &open, &(*each)->components);
    const mcaload_status status =
        requirements_judge(memory, request, &open, &framework->components, error);
    VEC_EACH(each, &held)
        mcaload_framework_close(*each);
    return status;
}

static mcaload_status fill(mcaload_framework *framework, mcaload_framework_options *options,
                           opener opened_by, mcaload_error *error)
{
    arena *memory = &framework->memory;
    const snapshot *current = framework->view.settings;
    mcaload_status status = copy_options(memory, options, error);
    if (status != MCALOAD_OK)
        return status;
    framework->log.most = most_detailed_level(memory, &current->all, options->name);
    log_line(&framework->log, MCALOAD_LOG_INFO, "%s: reading manifests in %s", options->name,
             current->global.component_path.text);
    string_vec warnings = {0};
    const inventory found = inventory_scan(memory, &current->global.component_path,
                                           framework->view.builtins, &warnings);
    const catalog_request request = {options->name,
                                     &current->all,
                                     &current->global,
                                     &found,
                                     opened_by == BY_HOST ? options : NULL,
                                     options->declared_in};
    status = catalog_build(memory, &request, &framework->components, &warnings, error);
    if (status == MCALOAD_OK && requirements_exist(&framework->components))
        status = judge_requirements(framework, &request, error);
    if (status == MCALOAD_OK) {
        unknown_settings_warn_within(memory, &current->all, &framework->components, &warnings);
        unknown_settings_warn_outside(memory, &current->all, &found,
                                      opened_by == BY_COMMAND ? NULL : options->name, &warnings);
        make_members(framework, options->shared_libraries);
        framework->own_log = (logger){.sink = &framework->log, .label = options->name};
        framework->own =
            services_make(&framework->components.params, &framework->own_log, &framework->view);
        framework->declared_in = options->declared_in;
    }
    if (!memory->failed)
        warnings_log(&framework->log, &warnings, 0);
    return status;
}

static mcaload_status create(const context_view *view, mcaload_framework_options options,
                             opener opened_by, mcaload_framework **framework, mcaload_error *error)
{
    if (!options.name || !is_framework_name(options.name))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "\"%s\" cannot name a framework; use up to 100 letters and digits, other than "
                    "mca and mcaload",
                    options.name ? options.name : "");
    arena memory = {0};
    mcaload_framework *created = ARENA_NEW(&memory, mcaload_framework);
    if (!created)
        return FAIL_MEMORY(error);
    created->memory = memory;
    created->view = context_share_view(view);
    created->log = created->view.log;
    atomic_init(&created->references, 1);
    pthread_mutex_init(&created->instances.lock, NULL);
    mcaload_status status = fill(created, &options, opened_by, error);
    if (created->memory.failed)
        status = FAIL_MEMORY(error);
    if (status != MCALOAD_OK) {
        mcaload_framework_close(created);
        return status;
    }
    log_catalog(created);
    *framework = created;
    return MCALOAD_OK;
}

static mcaload_status open_in(mcaload_context *context, mcaload_framework_options options,
                              opener opened_by, mcaload_framework **framework, mcaload_error *error)
{
    const context_view view = context_take_view(context);
    const mcaload_status status = create(&view, options, opened_by, framework, error);
    if (status == MCALOAD_OK) {
        holdings *alive = context_holdings(&view);
        (*framework)->is_listed = true;
        gated_lock(&alive->lock);
        LIST_INSERT_HEAD(&alive->frameworks, *framework, link);
        gated_unlock(&alive->lock);
    }
    context_drop_view(view);
    return status;
}

mcaload_status mcaload_framework_open(mcaload_context *context,
                                      const mcaload_framework_options *options,
                                      mcaload_framework **framework, mcaload_error *error)
{
    mcaload_framework_options copy;
    if (framework)
        *framework = NULL;
    if (!context || !options || !framework)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_framework_open needs a context, options and a place for the result");
    const mcaload_status status =
        options_copy(&copy, sizeof copy, options, "mcaload_framework_options", error);
    return status == MCALOAD_OK ? open_in(context, copy, BY_HOST, framework, error) : status;
}

mcaload_status framework_open_any(mcaload_context *context, const char *name,
                                  mcaload_framework **framework, mcaload_error *error)
{
    *framework = NULL;
    return open_in(context, (mcaload_framework_options){.name = name}, BY_COMMAND, framework,
                   error);
}

mcaload_status framework_get_required(const mcaload_framework *requirer, const char *name,
                                      mcaload_framework **framework, mcaload_error *error)
{
    holdings *alive = context_holdings(&requirer->view);
    gated_lock(&alive->lock);
    mcaload_framework *open = LIST_FIRST(&alive->frameworks);
    while (open && !(text_equal(open->components.framework, name) && try_hold(open)))
        open = LIST_NEXT(open, link);
    gated_unlock(&alive->lock);
    *framework = open;
    const mcaload_framework_options options = {.name = name, .declared_in = requirer->declared_in};
    return open ? MCALOAD_OK : create(&requirer->view, options, BY_DEMAND, framework, error);
}
