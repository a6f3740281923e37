#include "select/context.h"

#include "base/fork_gate.h"
#include "base/spelling.h"
#include "catalog/unknown_settings.h"
#include "catalog/validate.h"

#include <string.h>

/* The size of release 0.2's entry table. Members that a later release adds are optional. */
#define SMALLEST_ENTRY (offsetof(mcaload_component, close) + sizeof(void (*)(void *)))

typedef struct owned_builtin {
    builtin linked;
    arena memory;
    struct owned_builtin *older;
} owned_builtin;

struct mcaload_context {
    atomic_size_t references; /* the host's handle, and each view */
    arena memory;
    log_sink log;
    mcaload_extension_fn *extension;
    void *extension_data;
    holdings alive;
    const char *default_path;
    pthread_mutex_t lock; /* guards the two pointers below; what they point to never changes */
    snapshot *settings;
    owned_builtin *builtins;
};

static snapshot *snapshot_new(void)
{
    arena memory = {0};
    snapshot *created = ARENA_NEW(&memory, snapshot);
    if (created) {
        created->memory = memory;
        atomic_init(&created->references, 1);
    }
    return created;
}

static void snapshot_release(snapshot *self)
{
    if (self && atomic_fetch_sub(&self->references, 1) == 1)
        arena_free(&self->memory);
}

void mcaload_context_free(mcaload_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) != 1)
        return;
    while (context->builtins) {
        owned_builtin *newest = context->builtins;
        context->builtins = newest->older;
        arena_free(&newest->memory);
    }
    snapshot_release(context->settings);
    pthread_mutex_destroy(&context->lock);
    pthread_mutex_destroy(&context->alive.lock);
    arena_free(&context->memory);
}

static mcaload_status read_first_snapshot(mcaload_context *context,
                                          const mcaload_context_options *options,
                                          const assignment *given, size_t given_count,
                                          mcaload_error *error)
{
    const settings_origin origin = {.project = options->project ? options->project : "mcaload",
                                    .sysconfdir = options->sysconfdir};
    snapshot *first = context->settings = snapshot_new();
    if (!first)
        return FAIL_MEMORY(error);
    mcaload_status status =
        settings_load(&first->memory, &origin, given, given_count, &first->all, error);
    const char *path =
        options->component_path ? text_copy(&context->memory, options->component_path) : NULL;
    if (status == MCALOAD_OK)
        status = globals_read(&first->memory, &first->all, path, &first->global, error);
    if (status != MCALOAD_OK)
        return status;
    context->default_path = text_copy(&context->memory, first->global.component_path.default_value);
    return context->memory.failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

mcaload_status context_create(const mcaload_context_options *options, const assignment *given,
                              size_t given_count, mcaload_context **context, mcaload_error *error)
{
    mcaload_context_options copy;
    if (!context)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_context_new needs a place for the context");
    *context = NULL;
    mcaload_status status =
        options_copy(&copy, sizeof copy, options, "mcaload_context_options", error);
    if (status != MCALOAD_OK)
        return status;

    arena memory = {0};
    mcaload_context *created = ARENA_NEW(&memory, mcaload_context);
    if (!created)
        return FAIL_MEMORY(error);
    created->memory = memory;
    created->log = (log_sink){copy.log, copy.log_data, MCALOAD_LOG_WARNING};
    atomic_init(&created->references, 1);
    pthread_mutex_init(&created->lock, NULL);
    created->extension = copy.extension;
    created->extension_data = copy.extension_data;
    pthread_mutex_init(&created->alive.lock, NULL);
    TAILQ_INIT(&created->alive.with_host);
    TAILQ_INIT(&created->alive.with_components);
    status = read_first_snapshot(created, &copy, given, given_count, error);
    if (status != MCALOAD_OK) {
        mcaload_context_free(created);
        return status;
    }
    warnings_log(&created->log, &created->settings->all.warnings, 0);
    *context = created;
    return MCALOAD_OK;
}

mcaload_status mcaload_context_new(const mcaload_context_options *options,
                                   mcaload_context **context, mcaload_error *error)
{
    return context_create(options, NULL, 0, context, error);
}

context_view context_take_view(mcaload_context *context)
{
    atomic_fetch_add(&context->references, 1);
    gated_lock(&context->lock);
    const context_view view = {context, context->settings,
                               context->builtins ? &context->builtins->linked : NULL, context->log};
    atomic_fetch_add(&view.settings->references, 1);
    gated_unlock(&context->lock);
    return view;
}

context_view context_share_view(const context_view *view)
{
    atomic_fetch_add(&view->context->references, 1);
    atomic_fetch_add(&view->settings->references, 1);
    return *view;
}

void context_drop_view(context_view view)
{
    snapshot_release(view.settings);
    mcaload_context_free(view.context);
}

holdings *context_holdings(const context_view *view)
{
    return &view->context->alive;
}

const void *context_extension(const context_view *view, const char *name)
{
    const mcaload_context *context = view->context;
    return context->extension && name ? context->extension(context->extension_data, name) : NULL;
}

/* Returns the declaration of `name` if that is certain before any framework opens, or NULL. */
static const mcaload_param *early_spec(const builtin *builtins, const char *name)
{
    const char *owner = strchr(name, '_'), *last = owner ? strchr(owner + 1, '_') : NULL;
    if (!last || globals_claim(name))
        return NULL;
    if (text_starts(owner, "_base_"))
        return text_equal(last + 1, spec_verbose.name) ? &spec_verbose : NULL;
    if (text_equal(last + 1, spec_priority.name))
        return &spec_priority;
    if (text_equal(last + 1, spec_component_isolation.name))
        return &spec_component_isolation;
    for (const builtin *each = builtins; each; each = each->older) {
        const char *rest = name_after(name, each->described.framework);
        rest = rest ? name_after(rest, each->described.name) : NULL;
        VEC_EACH(spec, &each->described.params)
            if (text_equal(rest, spec->name))
                return spec;
    }
    return NULL;
}

static mcaload_status check_early(arena *memory, const builtin *builtins, assignment change,
                                  mcaload_error *error)
{
    const setting set = {.name = change.name, .value = change.value, .source = "the program"};
    const mcaload_param *spec = early_spec(builtins, change.name);
    component_list list;
    param value;
    if (is_framework_name(change.name))
        return list_parse(memory, &set, &list, error);
    return spec ? param_resolve(memory, &set, change.name, spec, "", &value, error) : MCALOAD_OK;
}

static mcaload_status apply_change(const context_view *view, assignment change, snapshot *next,
                                   mcaload_error *error)
{
    mcaload_status status =
        change.value ? check_early(&next->memory, view->builtins, change, error) : MCALOAD_OK;
    if (status == MCALOAD_OK)
        status = settings_change(&next->memory, &view->settings->all, change, &next->all, error);
    if (status == MCALOAD_OK)
        status = globals_read(&next->memory, &next->all, view->context->default_path, &next->global,
                              error);
    return status;
}

/* Makes `next` the context's settings. Returns false if another thread has changed them since the
 * view was taken. */
static bool publish(const context_view *view, snapshot *next)
{
    mcaload_context *context = view->context;
    gated_lock(&context->lock);
    const bool current = context->settings == view->settings;
    if (current) {
        context->settings = next;
        atomic_fetch_add(&next->references, 1);
        atomic_fetch_sub(&view->settings->references, 1); /* the view still has one */
    }
    gated_unlock(&context->lock);
    return current;
}

/* A NULL value takes the program's setting away. */
static mcaload_status change_setting(mcaload_context *context, assignment change,
                                     mcaload_error *error)
{
    mcaload_status status = MCALOAD_OK;
    for (bool done = false; !done && status == MCALOAD_OK;) {
        const context_view view = context_take_view(context);
        snapshot *next = snapshot_new();
        status = next ? apply_change(&view, change, next, error) : FAIL_MEMORY(error);
        done = status == MCALOAD_OK && publish(&view, next);
        if (done)
            warnings_log(&view.log, &next->all.warnings, view.settings->all.warnings.count);
        snapshot_release(next);
        context_drop_view(view);
    }
    return status;
}

mcaload_status mcaload_context_set(mcaload_context *context, const char *name, const char *value,
                                   mcaload_error *error)
{
    if (!context || !name || !value)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_context_set needs a context, a name and a value");
    return change_setting(context, (assignment){name, value}, error);
}

mcaload_status mcaload_context_unset(mcaload_context *context, const char *name,
                                     mcaload_error *error)
{
    if (!context || !name)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_context_unset needs a context and a name");
    return change_setting(context, (assignment){name, NULL}, error);
}

const char *entry_defect(const mcaload_component *entry, const char *framework, const char *name)
{
    if (entry->size < SMALLEST_ENTRY || !entry->framework || !entry->name)
        return "its entry table is damaged; define it with MCALOAD_ENTRY";
    if (framework && (!text_equal(entry->framework, framework) || !text_equal(entry->name, name)))
        return "its entry table names another component; define it with MCALOAD_ENTRY";
    return entry->query ? NULL : "its entry table has no query function";
}

static mcaload_status describe_builtin(owned_builtin *added, const mcaload_component *entry,
                                       mcaload_error *error)
{
    const manifest_result result =
        manifest_read_loaded(&added->memory, entry, entry->framework, entry->name);
    if (added->memory.failed)
        return FAIL_MEMORY(error);
    const char *defect = manifest_defect_text(&added->memory, &result);
    if (added->memory.failed)
        return FAIL_MEMORY(error);
    if (defect)
        return FAIL(error, MCALOAD_ERR_USAGE, "%s/%s cannot be built in: %s", entry->framework,
                    entry->name, defect);
    added->linked = (builtin){.entry = entry, .described = result.found};
    return MCALOAD_OK;
}

/* Adds the built-in and returns NULL, or returns the entry table that has its name already. */
static const mcaload_component *add_if_new(mcaload_context *context, owned_builtin *added)
{
    const mcaload_component *entry = added->linked.entry;
    gated_lock(&context->lock);
    const owned_builtin *existing = context->builtins;
    while (existing && !(text_equal(existing->linked.entry->framework, entry->framework) &&
                         text_equal(existing->linked.entry->name, entry->name)))
        existing = existing->older;
    if (!existing) {
        added->older = context->builtins;
        added->linked.older = added->older ? &added->older->linked : NULL;
        context->builtins = added;
    }
    gated_unlock(&context->lock);
    return existing ? existing->linked.entry : NULL;
}

mcaload_status mcaload_context_add_builtin(mcaload_context *context, const mcaload_component *entry,
                                           mcaload_error *error)
{
    if (!context || !entry)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_context_add_builtin needs a context and an entry table");
    const char *defect = entry_defect(entry, NULL, NULL);
    if (defect)
        return FAIL(error, MCALOAD_ERR_USAGE, "this component cannot be built in: %s", defect);
    arena memory = {0};
    owned_builtin *added = ARENA_NEW(&memory, owned_builtin);
    if (!added)
        return FAIL_MEMORY(error);
    added->memory = memory;
    const mcaload_status status = describe_builtin(added, entry, error);
    const mcaload_component *existing = status == MCALOAD_OK ? add_if_new(context, added) : NULL;
    if (status != MCALOAD_OK || existing)
        arena_free(&added->memory);
    if (existing && existing != entry)
        return FAIL(error, MCALOAD_ERR_USAGE, "this context already has another built-in %s/%s",
                    entry->framework, entry->name);
    return status;
}
