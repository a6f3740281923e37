/* Asks a framework's components in order of priority, and gives out the best module left. */
#include "select/module.h"

#include <stdio.h>
#include <string.h>

typedef struct candidate {
    mcaload_candidate shown;
    mcaload_module *held; /* offered, and not given out yet */
} candidate;

struct mcaload_selection {
    arena memory;
    mcaload_framework *framework;
    const void *request;
    ranks peers;
    candidate *candidates; /* in the catalog's order */
    size_t reached;        /* how many of them have been asked */
    mcaload_status status; /* once it is not MCALOAD_OK, the selection is over */
    mcaload_error failure;
};

void mcaload_selection_free(mcaload_selection *selection)
{
    if (!selection)
        return;
    for (size_t i = selection->reached; i--;)
        mcaload_module_release(selection->candidates[i].held);
    mcaload_framework_close(selection->framework);
    arena_free(&selection->memory);
}

static candidate before_asking(arena *memory, const catalog_entry *entry)
{
    static const mcaload_outcome outcomes[] = {[STANDING_WANTED] = MCALOAD_OUTCOME_NOT_REACHED,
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

mcaload_status mcaload_selection_new(mcaload_framework *framework,
                                     const mcaload_selection_options *options,
                                     mcaload_selection **selection, mcaload_error *error)
{
    mcaload_selection_options copy;
    mcaload_selection *created = NULL;
    mcaload_error failure;
    mcaload_status status =
        options_copy(&copy, sizeof copy, options, "mcaload_selection_options", &failure);
    const ranks peers = ranks_in(options);
    if (status == MCALOAD_OK && !framework)
        status = FAIL(&failure, MCALOAD_ERR_USAGE, "there is no open framework to select from");
    if (status == MCALOAD_OK && !selection)
        status = FAIL(&failure, MCALOAD_ERR_USAGE, "there is no place for the result of selecting");
    if (status == MCALOAD_OK)
        status = catalog_check_requested(&framework->components, &failure);
    if (status == MCALOAD_OK && !(created = create(framework)))
        status = FAIL_MEMORY(&failure);
    const fingerprint *local = created && peers.agree ? framework_fingerprint(framework) : NULL;
    if (created && peers.agree && !local)
        status = FAIL_MEMORY(&failure);
    if (local)
        log_line(&framework->log, MCALOAD_LOG_INFO, "%s: comparing components with the other ranks",
                 framework->components.framework);
    status = agree_on_fingerprint(&peers, local, status, &failure);
    if (selection)
        *selection = status == MCALOAD_OK ? created : NULL;
    if (status != MCALOAD_OK || !created) {
        mcaload_selection_free(created);
        return FAIL(error, status, "%s", failure.message);
    }
    created->request = copy.request;
    created->peers = peers;
    return MCALOAD_OK;
}

/* Asks one component on this rank, and keeps its module or its reason in `asked`. */
static mcaload_status ask(mcaload_selection *selection, member *component, candidate *asked)
{
    offer answer;
    if (!module_ask(selection->framework, component, selection->request, &answer))
        return FAIL_MEMORY(&selection->failure);
    asked->held = answer.module;
    if (answer.module)
        return MCALOAD_OK;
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
    const mcaload_status status = ask(selection, component, asked);
    int priority = asked->held ? mcaload_module_describe(asked->held)->priority : 0;
    if (selection->peers.agree)
        logger_step(&component->log, "agreeing with the other ranks");
    selection->status =
        agree_on_priority(&selection->peers, &priority, status, &selection->failure);
    if (!asked->held)
        return;
    if (priority > 0) {
        module_lower_priority(asked->held, priority);
        asked->shown.priority = priority;
        asked->shown.outcome = MCALOAD_OUTCOME_OUTRANKED;
        asked->shown.reason = "it offered a module, which has not been needed so far";
        return;
    }
    asked->shown.outcome = MCALOAD_OUTCOME_DECLINED;
    asked->shown.reason = "another rank cannot use it";
    log_skipped(component, asked->shown.outcome, asked->shown.reason);
    mcaload_module_release(asked->held);
    asked->held = NULL;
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

mcaload_status mcaload_select_one(mcaload_framework *framework,
                                  const mcaload_selection_options *options, mcaload_module **module,
                                  mcaload_error *error)
{
    mcaload_selection *selection = NULL;
    if (!module)
        return mcaload_selection_new(framework, options, NULL, error);
    *module = NULL;
    mcaload_status status = mcaload_selection_new(framework, options, &selection, error);
    if (status == MCALOAD_OK)
        status = mcaload_selection_next(selection, module, error);
    if (status == MCALOAD_OK && !*module)
        status = explain_none(selection, error);
    mcaload_selection_free(selection);
    return status;
}
