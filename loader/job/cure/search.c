#include "job/cure/search.h"

#include "base/words.h"
#include "job/cure/candidates.h"
#include "rules/engine/describe.h"

enum {
    FEWEST_RUNS = 4, /* that can show a cure: a failure, a success, and one more of each */
    MOST_NARROWING_RUNS = 14,
    SHOWN_LINES = 4 /* of the first run's output */
};

/* Whether each run of a confirmation has the cure. The order is uneven, so that a job which passes
 * every second or third time does not fit it. */
static const bool confirmation[] = {false, true, true, false, false, true};

typedef struct searcher {
    cure_search *search;
    arena *memory;
    mcaload_error *error;
    mcaload_status status; /* once it is set, every run counts as failed */
    size_t limit;          /* of runs, for the present stage */
    int first_status;      /* of the job with no change */
    map outcomes;          /* whether each set of changes succeeded */
} searcher;

static const cure_changes no_changes;

static attempt_result run_once(searcher *state, const char *purpose, const cure_changes *changes,
                               job *watched)
{
    cure_search *search = state->search;
    attempt_result result = {0};
    arena scratch = {0};
    if (!state->status) {
        const text pins = changes_compose(&scratch, changes, search->earlier);
        log_line(search->setup->log, MCALOAD_LOG_INFO, "run %zu, %s%s", ++search->runs, purpose,
                 changes->count ? changes_phrase(&scratch, changes) : "");
        state->status =
            scratch.failed
                ? FAIL_MEMORY(state->error)
                : attempt_run(search->setup, changes->count || search->earlier ? &pins : NULL,
                              watched, &result, state->error);
    }
    arena_free(&scratch);
    if (state->status)
        return (attempt_result){.last_lines = ""};
    log_line(search->setup->log, MCALOAD_LOG_INFO, "  it %s (%.1f s)",
             result.succeeded ? "succeeded" : result.words, result.seconds);
    search->timeouts += result.timed_out;
    search->plain_runs += !changes->count;
    search->plain_successes += !changes->count && result.succeeded;
    return result;
}

/* A job that clears its directory removes the pins too, so they are then kept elsewhere. */
static attempt_result run(searcher *state, const char *purpose, const cure_changes *changes,
                          job *watched)
{
    attempt_setup *setup = state->search->setup;
    attempt_result result = run_once(state, purpose, changes, watched);
    if (result.removed_pins && !result.succeeded && !text_equal(setup->directory, P_tmpdir) &&
        state->search->runs < state->search->most_runs) {
        log_line(setup->log, MCALOAD_LOG_WARNING,
                 "the job removed the pins from %s, so they go to " P_tmpdir " now",
                 setup->directory);
        setup->directory = P_tmpdir;
        if (watched)
            *watched = state->search->blank;
        result = run_once(state, purpose, changes, watched);
    }
    if (result.removed_pins && !result.succeeded && text_equal(setup->directory, P_tmpdir))
        state->status = FAIL(state->error, MCALOAD_ERR_SYSTEM,
                             "the job removes the pins that are on trial from " P_tmpdir
                             "; give --write-pins with a file in a directory that it leaves alone");
    return result;
}

/* Returns where the outcome of those changes is kept, and whether they are new; or NULL. */
static bool *outcome_of(searcher *state, const cure_changes *changes, bool *fresh)
{
    string_vec keys = {0};
    VEC_EACH(change, changes)
        VEC_PUSH(state->memory, &keys, (*change)->key);
    VEC_SORT(&keys, text_compare);
    const char *key = words_join(state->memory, &keys, "\n");
    return map_obtain(state->memory, &state->outcomes, key, strlen(key), sizeof(bool), fresh);
}

static cure_changes joined(arena *memory, const cure_changes *a, const cure_changes *b)
{
    cure_changes both = {0};
    changes_merge(memory, &both, a);
    changes_merge(memory, &both, b);
    return both;
}

static bool has_runs_left(const searcher *state)
{
    return !state->status && state->search->runs < state->limit;
}

/* Whether the job succeeds with both sets of changes. With no run left, it is taken not to. */
static bool succeeds(searcher *state, const cure_changes *a, const cure_changes *b)
{
    const cure_changes both = joined(state->memory, a, b);
    bool fresh, *outcome = outcome_of(state, &both, &fresh);
    if (fresh && has_runs_left(state))
        *outcome = run(state, "with fewer changes: ", &both, NULL).succeeded;
    else if (fresh)
        state->search->is_smallest = false;
    return outcome && *outcome;
}

/* Returns as few of `changes` as succeed together with `fixed`. All of them do. */
static cure_changes narrow(searcher *state, const cure_changes *fixed, const cure_changes *changes)
{
    const size_t half = changes->count / 2, rest = changes->count - half;
    if (!half)
        return *changes;
    const cure_changes first = {changes->items, half, half},
                       second = {changes->items + half, rest, rest};
    if (succeeds(state, fixed, &first))
        return narrow(state, fixed, &first);
    if (succeeds(state, fixed, &second))
        return narrow(state, fixed, &second);
    if (!state->search->is_smallest)
        return *changes;
    const cure_changes with_second = joined(state->memory, fixed, &second);
    const cure_changes of_first = narrow(state, &with_second, &first);
    const cure_changes with_first = joined(state->memory, fixed, &of_first);
    const cure_changes of_second = narrow(state, &with_first, &second);
    return joined(state->memory, &of_first, &of_second);
}

/* Whether a run that fails under the candidate may have got further. Another mode, or a missing
 * plugin, more often brings a failure of its own. */
static bool may_lead_on(const cure_candidate *candidate)
{
    const cure_change *last = candidate->changes.items[candidate->changes.count - 1];
    return candidate->fatal || (last->finding && !last->loses && !(last->verb & PIN_MODES));
}

/* If the run failed in another way than the job did before, puts the candidates for its likeliest
 * finding in front of `pending`, each with the changes that got it so far. */
static void follow_progress(searcher *state, const cure_candidate *tried, job *later,
                            cure_candidates *pending)
{
    if (!tried->fatal && later->status == state->first_status)
        return;
    const weighed_list findings = weigh_job(later);
    VEC_EACH(item, &findings) {
        item->found.pass->demangle = true;
        describe_finding(item->found.pass, item->found.finding);
    }
    const rule_finding *first =
        findings.count && !state->memory->failed ? findings.items->found.finding : NULL;
    if (!first || first->severity == MCALOAD_SEVERITY_NOTE ||
        (tried->fatal && text_equal(first->headline, tried->fatal->headline)))
        return;
    const cure_candidates next = candidates_list(later, &findings);
    cure_candidates merged = {0};
    VEC_EACH(candidate, &next) {
        const cure_change *change = candidate->changes.items[0];
        if (change->finding == first && (!change->loses || tried->changes.items[0]->loses))
            VEC_PUSH(state->memory, &merged,
                     (cure_candidate){joined(state->memory, &tried->changes, &candidate->changes),
                                      candidate->fatal});
    }
    VEC_EACH(candidate, pending)
        VEC_PUSH(state->memory, &merged, *candidate);
    *pending = merged;
}

/* Tries the candidates in turn. Returns whether one succeeded, which is then the search's
 * `changes`. */
static bool try_candidates(searcher *state, cure_candidates pending)
{
    cure_search *search = state->search;
    while (pending.count && !state->status) {
        const cure_candidate candidate = pending.items[0];
        pending = (cure_candidates){pending.items + 1, pending.count - 1, pending.count - 1};
        bool fresh, *outcome = outcome_of(state, &candidate.changes, &fresh);
        search->untried += fresh && !has_runs_left(state);
        if (!fresh || !has_runs_left(state))
            continue;
        job *watched = may_lead_on(&candidate) ? ARENA_NEW(state->memory, job) : NULL;
        if (watched)
            *watched = search->blank;
        search->tried++;
        if ((*outcome = run(state, "trying to ", &candidate.changes, watched).succeeded)) {
            search->changes = candidate.changes;
            return true;
        }
        if (watched && !state->status)
            follow_progress(state, &candidate, watched, &pending);
    }
    return false;
}

static map names_opened(arena *memory, const job *the_job)
{
    map names = {0};
    VEC_EACH(group, &the_job->groups)
        VEC_EACH(item, &(*group)->examined->history.objects)
            map_add_string(memory, &names, path_name(item->object->path));
    return names;
}

/* A change can make a dlopen fail, and many hosts then do without that plugin in silence. */
static void list_lost(searcher *state, const job *first, const job *cured)
{
    const map before = names_opened(state->memory, first);
    map after = names_opened(state->memory, cured);
    VEC_EACH(group, &cured->groups)
        VEC_EACH(load, &(*group)->examined->replay.loads) {
            const char *name = (*load)->failed && (*load)->step->objects.count
                                   ? path_name((*load)->step->objects.items[0]->name)
                                   : NULL;
            if (name && map_get_string(&before, name) &&
                map_add_string(state->memory, &after, name))
                VEC_PUSH(state->memory, &state->search->lost, name);
        }
}

/* The first run with the cure is watched, to see what it lacks. */
static bool confirm(searcher *state, const job *first)
{
    job *watched = ARENA_NEW(state->memory, job);
    if (watched)
        *watched = state->search->blank;
    cure_search *search = state->search;
    search->changed_runs = search->changed_successes = 1;
    for (size_t i = 0; i < COUNT_OF(confirmation) && has_runs_left(state); i++) {
        const bool cured = confirmation[i];
        const bool succeeded = run(state, cured ? "to confirm: " : "to confirm, with no change",
                                   cured ? &search->changes : &no_changes, cured ? watched : NULL)
                                   .succeeded;
        search->changed_runs += cured;
        search->changed_successes += cured && succeeded;
        if (succeeded != cured)
            return false;
        if (cured && watched) {
            list_lost(state, first, watched);
            watched = NULL;
        }
    }
    return true;
}

mcaload_status search_begin(cure_search *search, job *first, mcaload_error *error)
{
    searcher state = {.search = search, .memory = search->setup->memory, .error = error};
    *first = search->blank;
    const attempt_result result = run(&state, "watched, with no change", &no_changes, first);
    const string_vec lines =
        words_split(state.memory, result.succeeded ? "" : result.last_lines, "\r\n");
    for (size_t i = lines.count > SHOWN_LINES ? lines.count - SHOWN_LINES : 0; i < lines.count; i++)
        log_line(search->setup->log, MCALOAD_LOG_INFO, "  | %s", lines.items[i]);
    return state.status;
}

static cure_verdict find_verdict(searcher *state, const job *first, const weighed_list *findings)
{
    cure_search *search = state->search;
    /* A small allowance is spent on candidates, but for the least that confirms one. */
    const size_t reserve =
        search->most_runs >= 3 * COUNT_OF(confirmation) ? COUNT_OF(confirmation) : 2;
    if (search->most_runs > (first->outcome == JOB_SUCCEEDED ? 1 : FEWEST_RUNS + 1))
        run(state, "unwatched, with no change", &no_changes, NULL);
    if (search->plain_successes)
        return search->plain_successes == search->plain_runs ? CURE_NOT_NEEDED : CURE_FLAKY;
    state->limit = search->most_runs > reserve ? search->most_runs - reserve : 0;
    if (!try_candidates(state, candidates_list(first, findings)))
        return CURE_NONE;
    search->narrowed_from = search->changes.count;
    search->is_smallest = true;
    if (state->limit > search->runs + MOST_NARROWING_RUNS)
        state->limit = search->runs + MOST_NARROWING_RUNS;
    search->changes = narrow(state, &no_changes, &search->changes);
    state->limit = search->most_runs;
    return confirm(state, first) ? CURE_FOUND : CURE_FLAKY;
}

mcaload_status search_finish(cure_search *search, const job *first, const weighed_list *findings,
                             mcaload_error *error)
{
    searcher state = {.search = search,
                      .memory = search->setup->memory,
                      .error = error,
                      .first_status = first->status};
    search->verdict = find_verdict(&state, first, findings);
    return !state.status && state.memory->failed ? FAIL_MEMORY(error) : state.status;
}
