/* Asks a framework's components in order of priority, and gives out the best module left. A
 * component's requirements are met by selections within the one that has reached it. */
#include "select/selection.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef struct candidate {
    mcaload_candidate shown;
    mcaload_module *held; /* offered, and not given out yet */
    bool is_shared;       /* others hold it too, so it must not change */
} candidate;

struct mcaload_selection {
    arena memory;
    mcaload_framework *framework;
    const void *request;
    ranks peers;
    bool for_component;              /* it meets a requirement, and is not the host's */
    const mcaload_selection *within; /* that has reached the component; may be NULL */
    mcaload_module *only;            /* if set, this rank has its module and can offer no other */
    const member *in_use;  /* if set, some rank has its module, so no other component is asked */
    candidate *candidates; /* in the catalog's order */
    size_t reached;        /* how many of them have been asked */
    mcaload_status status; /* once it is not MCALOAD_OK, the selection is over */
    mcaload_error failure;
};

/* A module that a selection of the host's has claimed counts as the host's from then on. */
static void let_go(const mcaload_selection *selection, candidate *asked)
{
    if (selection->for_component)
        lending_drop(asked->held);
    else
        mcaload_module_release(asked->held);
    asked->held = NULL;
}

void mcaload_selection_free(mcaload_selection *selection)
{
    if (!selection)
        return;
    for (size_t i = selection->reached; i--;)
        let_go(selection, &selection->candidates[i]);
    mcaload_framework_close(selection->framework);
    arena_free(&selection->memory);
}

static candidate before_asking(arena *memory, const catalog_entry *entry)
{
    static const mcaload_outcome outcomes[] = {[STANDING_WANTED] = MCALOAD_OUTCOME_NOT_REACHED,
                                               [STANDING_UNMET] = MCALOAD_OUTCOME_UNMET,
                                               [STANDING_DISABLED] = MCALOAD_OUTCOME_DISABLED,
                                               [STANDING_BROKEN] = MCALOAD_OUTCOME_FAILED,
                                               [STANDING_EXCLUDED] = MCALOAD_OUTCOME_EXCLUDED};
    return (candidate){.shown = {.name = entry->name,
                                 .path = entry->path,
                                 .reason = entry->standing == STANDING_WANTED
                                               ? "nothing has needed it so far"
                                               : text_printable(memory, entry->reason),
                                 .priority = entry->priority,
                                 .outcome = outcomes[entry->standing]}};
}

static mcaload_selection *create(mcaload_framework *framework)
{
    const catalog *components = &framework->components;
    arena memory = {0};
    mcaload_selection *created = ARENA_NEW(&memory, mcaload_selection);
    candidate *candidates = ARENA_ARRAY(&memory, candidate, components->entries.count);
    for (size_t i = 0; candidates && i < components->entries.count; i++)
        candidates[i] = before_asking(&memory, &components->entries.items[i]);
    if (!created || memory.failed) {
        arena_free(&memory);
        return NULL;
    }
    created->memory = memory;
    created->framework = framework_hold(framework);
    created->candidates = candidates;
    return created;
}

/* Returns the options' `agree`, even from options that are refused, since the other ranks must hear
 * of any failure. */
static ranks ranks_in(const mcaload_selection_options *options)
{
    const size_t needed = offsetof(mcaload_selection_options, agree_data) + sizeof(void *);
    return options && options->size >= needed ? (ranks){options->agree, options->agree_data}
                                              : (ranks){0};
}

/* Collective. `status` is this rank's result so far, with its message in `failure`. Returns NULL
 * if it leaves a failure there. */
static mcaload_selection *start(mcaload_framework *framework, ranks peers, bool components_only,
                                mcaload_status *status, mcaload_error *failure)
{
    mcaload_selection *created = NULL;
    if (*status == MCALOAD_OK)
        *status = catalog_check_requested(&framework->components, failure);
    if (*status == MCALOAD_OK && !(created = create(framework)))
        *status = FAIL_MEMORY(failure);
    const fingerprint *local = created && peers.agree ? framework_fingerprint(framework) : NULL;
    if (created && peers.agree && !local)
        *status = FAIL_MEMORY(failure);
    if (local)
        log_line(&framework->log, MCALOAD_LOG_INFO, "%s: comparing components with the other ranks",
                 framework->components.framework);
    const fingerprint part =
        local && components_only ? fingerprint_of_components(local) : (fingerprint){0};
    *status = agree_on_fingerprint(&peers, components_only ? &part : local, *status, failure);
    if (*status != MCALOAD_OK || !created) {
        mcaload_selection_free(created);
        return NULL;
    }
    created->peers = peers;
    return created;
}

mcaload_status mcaload_selection_new(mcaload_framework *framework,
                                     const mcaload_selection_options *options,
                                     mcaload_selection **selection, mcaload_error *error)
{
    mcaload_selection_options copy;
    mcaload_error failure;
    mcaload_status status =
        options_copy(&copy, sizeof copy, options, "mcaload_selection_options", &failure);
    if (status == MCALOAD_OK && !framework)
        status = FAIL(&failure, MCALOAD_ERR_USAGE, "there is no open framework to select from");
    if (status == MCALOAD_OK && !selection)
        status = FAIL(&failure, MCALOAD_ERR_USAGE, "there is no place for the result of selecting");
    mcaload_selection *created = start(framework, ranks_in(options), false, &status, &failure);
    if (selection)
        *selection = created;
    if (!created)
        return FAIL(error, status, "%s", failure.message);
    created->request = copy.request;
    return MCALOAD_OK;
}

/* Gets the component's offer, once its requirements are met. A module that exists already is used
 * in place of a new one. */
static mcaload_status get_offer(mcaload_selection *selection, member *component, candidate *asked,
                                offer *answer)
{
    module_set required;
    answer->module = NULL;
    answer->outcome = MCALOAD_OUTCOME_DECLINED;
    const mcaload_module *only = selection->only;
    mcaload_status status = selection_meet_requirements(selection->framework, component, selection,
                                                        &required, &answer->reason);
    if (status == MCALOAD_ERR_NONE) {
        log_skipped(component, answer->outcome, answer->reason.message);
        return MCALOAD_OK;
    }
    if (status != MCALOAD_OK)
        return FAIL(&selection->failure, status, "%s", answer->reason.message);
    if (only && only->component != component)
        error_write(&answer->reason, "this rank uses %s", only->info.name);
    else if (only)
        answer->module = lending_hold(selection->only);
    else if (!selection->for_component && !selection->request)
        answer->module = lending_claim(component);
    asked->is_shared = answer->module != NULL;
    if (!only && !answer->module &&
        !module_ask(selection->framework, component, &required, selection->request, answer))
        status = FAIL_MEMORY(&selection->failure);
    lending_drop_set(&required);
    return status;
}

/* Asks one component on this rank, and keeps its module or its reason in `asked`. */
static mcaload_status ask(mcaload_selection *selection, member *component, candidate *asked)
{
    offer answer;
    const mcaload_status status = get_offer(selection, component, asked, &answer);
    asked->held = answer.module;
    if (answer.module || status != MCALOAD_OK)
        return status;
    asked->shown.outcome = answer.outcome;
    asked->shown.reason = text_copy(&selection->memory, answer.reason.message);
    if (selection->memory.failed)
        return FAIL_MEMORY(&selection->failure);
    if (!component->listed->requested || answer.outcome == MCALOAD_OUTCOME_DECLINED)
        return MCALOAD_OK;
    const setting *list = selection->framework->components.list.set;
    return FAIL(&selection->failure, MCALOAD_ERR_COMPONENT,
                "%s: %s=%.200s asks for %s, which cannot be used: %s", list->source, list->name,
                list->value, asked->shown.name, answer.reason.message);
}

static void reach_next(mcaload_selection *selection)
{
    member *component = &selection->framework->members[selection->reached];
    candidate *asked = &selection->candidates[selection->reached++];
    if (selection->in_use && selection->in_use != component) {
        asked->shown.outcome = MCALOAD_OUTCOME_DECLINED;
        asked->shown.reason =
            text_format(&selection->memory, "some rank has loaded %s for this already",
                        selection->in_use->listed->name);
        return;
    }
    const mcaload_status status = ask(selection, component, asked);
    int priority = asked->held ? mcaload_module_describe(asked->held)->priority : 0;
    if (selection->peers.agree)
        logger_step(&component->log, "agreeing with the other ranks");
    selection->status =
        agree_on_priority(&selection->peers, &priority, status, &selection->failure);
    if (!asked->held)
        return;
    if (priority > 0) {
        if (!asked->is_shared)
            asked->held->info.priority = priority;
        asked->shown.priority = priority;
        asked->shown.outcome = MCALOAD_OUTCOME_OUTRANKED;
        asked->shown.reason = "it offered a module, which has not been needed so far";
        return;
    }
    asked->shown.outcome = MCALOAD_OUTCOME_DECLINED;
    asked->shown.reason = "another rank cannot use it";
    log_skipped(component, asked->shown.outcome, asked->shown.reason);
    let_go(selection, asked);
}

static bool beats(const candidate *a, const candidate *b)
{
    return !b || ranks_higher(a->shown.priority, a->shown.name, b->shown.priority, b->shown.name);
}

/* An answer never exceeds its ceiling, and candidates are in order of ceilings. So once the next
 * ceiling cannot beat the best in hand, no later one can. */
static candidate *find_best(mcaload_selection *selection)
{
    candidate *best = NULL;
    for (size_t i = 0; i < selection->framework->components.wanted_count; i++) {
        candidate *each = &selection->candidates[i];
        if (i == selection->reached && (selection->status != MCALOAD_OK || !beats(each, best)))
            break;
        if (i == selection->reached)
            reach_next(selection);
        if (each->held && beats(each, best))
            best = each;
    }
    return best;
}

mcaload_status mcaload_selection_next(mcaload_selection *selection, mcaload_module **module,
                                      mcaload_error *error)
{
    if (module)
        *module = NULL;
    if (!selection || !module)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_selection_next needs a selection and a place for the module");
    candidate *best = find_best(selection);
    if (selection->status != MCALOAD_OK)
        return FAIL(error, selection->status, "%s", selection->failure.message);
    if (!best)
        return MCALOAD_OK;
    log_line(&selection->framework->log, MCALOAD_LOG_INFO, "%s/%s: selected, with priority %d",
             selection->framework->components.framework, best->shown.name, best->shown.priority);
    best->shown.outcome = MCALOAD_OUTCOME_SELECTED;
    best->shown.reason = "its offer was the best one left";
    *module = best->held;
    best->held = NULL;
    if (selection->for_component)
        *module = lending_share(*module);
    else if (!selection->framework->components.unshared)
        lending_give_to_host(*module);
    return MCALOAD_OK;
}

const mcaload_candidate *mcaload_selection_candidate(const mcaload_selection *selection,
                                                     size_t index)
{
    return selection && index < selection->framework->components.entries.count
               ? &selection->candidates[index].shown
               : NULL;
}

static mcaload_status explain_none(const mcaload_selection *selection, mcaload_error *error)
{
    const mcaload_framework *framework = selection->framework;
    const param *path = &framework->view.settings->global.component_path;
    const char *name = framework->components.framework;
    char reasons[sizeof error->message] = "";
    const mcaload_candidate *each;
    for (size_t i = 0; (each = mcaload_selection_candidate(selection, i)); i++) {
        const size_t used = strlen(reasons);
        (void)snprintf(reasons + used, sizeof reasons - used, "%s%s (%s)", i ? ", " : "",
                       each->name, each->reason);
    }
    if (!*reasons)
        return FAIL(error, MCALOAD_ERR_NONE,
                    "there is no mca_%s_*.so in \"%s\"; install one, or set %s", name, path->text,
                    path->name);
    return FAIL(error, MCALOAD_ERR_NONE, "no %s component can be used: %s", name, reasons);
}

/* Takes the first module of a selection, and frees that. */
static mcaload_status take_first(mcaload_selection *selection, mcaload_module **module,
                                 mcaload_error *error)
{
    mcaload_status status = mcaload_selection_next(selection, module, error);
    if (status == MCALOAD_OK && !*module)
        status = explain_none(selection, error);
    mcaload_selection_free(selection);
    return status;
}

mcaload_status mcaload_select_one(mcaload_framework *framework,
                                  const mcaload_selection_options *options, mcaload_module **module,
                                  mcaload_error *error)
{
    mcaload_selection *selection = NULL;
    if (!module)
        return mcaload_selection_new(framework, options, NULL, error);
    *module = NULL;
    const mcaload_status status = mcaload_selection_new(framework, options, &selection, error);
    return status == MCALOAD_OK ? take_first(selection, module, error) : status;
}

/* The catalogs have refused both of these, unless the host has opened frameworks since. */
static mcaload_status check_required(const mcaload_framework *other,
                                     const mcaload_selection *within, mcaload_error *error)
{
    if (other->components.unshared)
        return FAIL(error, MCALOAD_ERR_COMPONENT, "its modules are not shared");
    while (within && within->framework != other)
        within = within->within;
    return within ? FAIL(error, MCALOAD_ERR_COMPONENT, "requirements form a cycle") : MCALOAD_OK;
}

/* Selects a module of the framework `name`. `only` is the one that this rank has already, or NULL.
 * Such a rank still takes part, so that all ranks make the same rounds and end with one component.
 */
static mcaload_status select_required(mcaload_framework *requirer, const char *name,
                                      const mcaload_selection *within, mcaload_module *only,
                                      mcaload_module **module, mcaload_error *error)
{
    const ranks peers = within ? within->peers : (ranks){0};
    if (only && !peers.agree) {
        *module = lending_hold(only);
        return MCALOAD_OK;
    }
    mcaload_framework *other = only ? framework_hold(only->framework) : NULL;
    mcaload_status status =
        other ? MCALOAD_OK : framework_get_required(requirer, name, &other, error);
    if (status == MCALOAD_OK)
        status = check_required(other, within, error);
    int all_declared = status == MCALOAD_OK && other->components.declared;
    status = agree_on_priority(&peers, &all_declared, status, error);
    mcaload_selection *selection = start(other, peers, !all_declared, &status, error);
    mcaload_framework_close(other);
    if (!selection)
        return status;
    selection->for_component = true;
    selection->within = within;
    selection->only = only;
    int first = only ? (int)(only->component - only->framework->members) : INT_MAX;
    selection->status = agree_on_priority(&peers, &first, MCALOAD_OK, &selection->failure);
    selection->in_use = first == INT_MAX ? NULL : &selection->framework->members[first];
    return take_first(selection, module, error);
}

mcaload_status selection_meet_requirements(mcaload_framework *framework, const member *component,
                                           const mcaload_selection *within, module_set *required,
                                           mcaload_error *error)
{
    required->count = 0;
    VEC_EACH(each, &component->listed->described->clauses) {
        if (each->kind != CLAUSE_REQUIRES)
            continue;
        const instance *opened = instance_find(&framework->instances, component);
        mcaload_module *own =
            opened ? lending_find_in(&opened->host.required, each->subject) : NULL;
        mcaload_module *only =
            own ? lending_hold(own) : lending_find(component->view, each->subject);
        if (!only)
            logger_step(&component->log, "selecting a module of %s", each->subject);
        const mcaload_status status = select_required(framework, each->subject, within, only,
                                                      &required->items[required->count], error);
        lending_drop(only);
        if (status != MCALOAD_OK) {
            lending_drop_set(required);
            return FAIL(error, status, "%s requires %s: %s", component->log.label, each->subject,
                        error->message);
        }
        required->count++;
    }
    return MCALOAD_OK;
}
