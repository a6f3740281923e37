#include "job/cure/verdict.h"

#include "base/words.h"
#include "job/cure/launcher.h"

enum {
    MOST_ROWS = 6 /* with one label */
};

typedef struct describer {
    arena *memory;
    const cure_search *search;
    report_cure made;
    map said;
} describer;

static void add_row(describer *state, const char *label, const char *words)
{
    size_t count = 0;
    VEC_EACH(row, &state->made.words.rows)
        count += text_equal(row->label, label);
    if (words && count <= MOST_ROWS && map_add_string(state->memory, &state->said, words))
        VEC_PUSH(state->memory, &state->made.words.rows,
                 (report_row){label, count < MOST_ROWS ? words : "and more"});
}

#define SAY(...) text_format(state->memory, __VA_ARGS__)

static const char *tally(const describer *state)
{
    const cure_search *search = state->search;
    const char *plain = SAY("with no change, %zu of %s succeeded", search->plain_successes,
                            words_count(state->memory, search->plain_runs, "run"));
    return search->changed_runs ? SAY("%s; with %s, %zu of %zu", plain,
                                      search->changes.count == 1 ? "that change" : "those changes",
                                      search->changed_successes, search->changed_runs)
                                : plain;
}

static void list_changes(describer *state)
{
    VEC_EACH(slot, &state->search->changes) {
        const cure_change *change = *slot;
        if (change->verb)
            VEC_PUSH(state->memory, &state->made.changes,
                     (report_change){pin_verb_name(change->verb), change->path, NULL, NULL,
                                     change->loses});
        VEC_EACH(pin, &change->pins)
            VEC_PUSH(state->memory, &state->made.changes,
                     (report_change){"pin", pin->referrer->path, pin->symbol,
                                     pin->meant.object->path, NULL});
    }
}

static void describe_cure(describer *state, const char *settings)
{
    const cure_search *search = state->search;
    const cure_changes *changes = &search->changes;
    state->made.words.line = SAY("cured: the job succeeds with %s",
                                 words_count(state->memory, changes->count, "change"));
    list_changes(state);
    bool loses = search->lost.count;
    VEC_EACH(change, changes)
        add_row(state, "change", (*change)->does);
    VEC_EACH(change, changes)
        add_row(state, "cause",
                (*change)->finding
                    ? SAY("%s [%s]", (*change)->finding->headline, (*change)->finding->rule->name)
                    : NULL);
    VEC_EACH(change, changes) {
        add_row(state, "loses", (*change)->loses);
        loses |= (*change)->loses != NULL;
    }
    VEC_EACH(name, &search->lost)
        add_row(state, "loses", SAY("the job runs without %s, which no longer loads", *name));
    add_row(state, "loses", loses ? NULL : "nothing: no plugin or preload is left out");
    add_row(state, "proof", tally(state));
    add_row(state, "proof",
            search->is_smallest ? NULL
                                : "fewer changes may do; there were no runs left to find out");
    VEC_EACH(change, changes)
        add_row(state, "beware", (*change)->beware);
    if (changes->items[0]->pins.count && search->narrowed_from > changes->count)
        add_row(
            state, "beware",
            SAY("this job does without %s that another input may need; --run --write-pins writes "
                "those that are safe",
                words_count(state->memory, search->narrowed_from - changes->count, "more pin")));
    VEC_EACH(change, changes)
        add_row(state, "avoid",
                text_equal((*change)->avoid, RULE_ONLY_BY_FIX) ? NULL : (*change)->avoid);
    VEC_EACH(change, changes)
        add_row(state, "fix",
                (*change)->fix || !(*change)->finding ? (*change)->fix : (*change)->finding->fix);
    add_row(state, "apply", settings ? settings : "give --write-pins FILE to keep the cure");
}

static void describe_failure(describer *state, const job *first)
{
    const cure_search *search = state->search;
    const char *tried = words_count(state->memory, search->tried, "candidate");
    bool has_error = false;
    VEC_EACH(group, &first->groups)
        VEC_EACH(found, &(*group)->examined->findings)
            has_error |=
                found->finding->severity == MCALOAD_SEVERITY_ERROR && found->basis > BASIS_UNCALLED;
    state->made.words.line =
        !search->tried && search->untried
            ? "no cure: --tries leaves no run for a change; a cure takes at least 4"
            : SAY("no cure: %s, so %s",
                  search->untried ? "none of the likeliest changes helps"
                                  : "no change to loading helps",
                  has_error ? "the error above needs its own fix"
                            : "loading is probably not the cause");
    add_row(state, "tried",
            search->tried || search->untried
                ? tried
                : "nothing, since nothing in the job could be loaded in another way");
    add_row(state, "tried",
            search->untried
                ? SAY("%zu more, less likely, would need a greater --tries", search->untried)
                : NULL);
    if (search->timeouts)
        add_row(state, "beware",
                SAY("%s counted as failed after %g s; if the job needs longer, give --timeout",
                    words_count(state->memory, search->timeouts, "run"), search->setup->timeout));
    if (launcher_is_named(search->setup->command->items[0]) && !first->ranks.count)
        add_row(state, "beware",
                "no rank was seen, and only those on this machine can be; run this on one of the "
                "job's nodes");
    VEC_EACH(found, &first->findings)
        add_row(state, "beware",
                found->finding->rule->about_symbols ? NULL : found->finding->headline);
}

report_cure verdict_describe(const cure_search *search, const job *first, const char *pins_path,
                             const char *settings)
{
    static const char *const names[] = {[CURE_NOT_NEEDED] = "not-needed",
                                        [CURE_FOUND] = "cured",
                                        [CURE_FLAKY] = "flaky",
                                        [CURE_NONE] = "none"};
    describer described = {search->setup->memory,
                           search,
                           {.verdict = names[search->verdict],
                            .runs = search->runs,
                            .untried = search->untried,
                            .pins = pins_path},
                           {0}},
              *state = &described;
    if (search->verdict == CURE_FOUND) {
        describe_cure(state, settings);
    } else if (search->verdict == CURE_NOT_NEEDED) {
        state->made.words.line = "nothing to cure: the job succeeds as it is";
        add_row(state, "proof", tally(state));
    } else if (search->verdict == CURE_FLAKY) {
        state->made.words.line = "no cure: the job is flaky, so a run that succeeds proves nothing";
        add_row(state, "tried",
                search->changes.count ? changes_phrase(state->memory, &search->changes) : NULL);
        add_row(state, "seen", tally(state));
        add_row(state, "next",
                "give a command that fails every time, such as a loop that repeats the job until "
                "it fails");
    } else {
        describe_failure(state, first);
    }
    return described.made;
}
