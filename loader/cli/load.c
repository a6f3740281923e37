/* mcaload --load: a child loads the wanted components one after another, as a host that stacks them
 * would, and then unloads them. If one kills or stalls it, another child starts without that one.
 */
#include "cli/load.h"

#include "cli/listing.h"
#include "probe/child.h"
#include "rules/table.h"
#include "select/framework.h"
#include "select/instance.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum trial_state {
    STATE_NOT_REACHED,
    STATE_LOADED,
    STATE_DECLINED,
    STATE_UNWANTED,
    STATE_REFUSED, /* this and those below are errors */
    STATE_FAILED,
    STATE_CRASHED,
    STATE_TIMED_OUT
} trial_state;

static const char *const states[] = {"not-reached", "loaded", "declined", "unwanted",
                                     "refused",     "failed", "crashed",  "timed-out"};
static const char *const isolations[] = {"built-in", "local", "dependency-first", "namespace"};

/* The log's levels, then what the component itself printed. */
static const char *const levels[] = {"error", "warning", "info", "debug", "output"};
enum {
    LEVEL_OUTPUT = MCALOAD_LOG_DEBUG + 1,
    MOST_STEPS = 500 /* of one component, which may print for ever */
};

typedef struct step {
    size_t level;
    const char *text;
} step;

typedef struct trial {
    size_t index;
    const catalog_entry *entry;
    trial_state state;
    const char *isolation; /* NULL unless it was loaded */
    const char *reason;
    VEC(step) steps;
    size_t omitted;
    char doing[256]; /* the last step that was announced */
} trial;

typedef struct session {
    arena *memory;
    const cli_options *options;
    const catalog *built;
    trial *trials; /* one for each entry of the catalog */
    trial *current;
    const char *trouble;
    bool finished, stalled;
} session;

/* ---- In the child ----
 *
 * A record is a letter, a component's index, a number and a text. B begins a step, L is any other
 * line of the log, O an open component and X one that is not; F is the finish, T trouble, and S a
 * stall. */

static int records;

/* The component at work, for the watchdog. */
static atomic_size_t busy_with;

/* The timeout is for each component. That of the whole child stands behind it, in case one stops
 * this thread too. */
static void *watch(void *data)
{
    enum {
        LOOKS = 20
    };
    const long long pause = (long long)(((const session *)data)->options->timeout * 1e9 / LOOKS);
    for (int idle = 0; idle < LOOKS;) {
        const size_t before = busy_with;
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
        idle = busy_with == before ? idle + 1 : 0;
    }
    /* Without stdio, whose locks the stalled thread may hold. */
    _exit(write(records, "S\n", 2) != 2);
}

static bool start_watchdog(session *run)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&thread, NULL, watch, run) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && pthread_detach(thread) == 0;
}

static void send_record(char kind, size_t index, int number, const char *words)
{
    busy_with = index;
    dprintf(records, "%c %zu %d %s\n", kind, index, number, words);
}

static void send_entry(void *observer, journal_entry entry)
{
    send_record(entry.starts_step ? 'B' : 'L', ((const trial *)observer)->index, (int)entry.level,
                entry.line);
}

static bool load_one(mcaload_framework *framework, trial *one)
{
    for (size_t i = 0; i < framework->components.wanted_count; i++) {
        member *place = &framework->members[i];
        if (!text_equal(place->listed->name, one->entry->name))
            continue;
        place->log.observe = send_entry;
        place->log.observer = one;
        instance passing;
        const instance *made = instance_get(&framework->instances, place, &passing);
        if (made && made->is_open)
            send_record('O', one->index, (int)made->file.isolation, made->file.reason);
        else if (made)
            send_record('X', one->index, (int)made->outcome, made->reason.message);
        return made != NULL;
    }
    send_record('X', one->index, MCALOAD_OUTCOME_FAILED, "its file changed while mcaload ran");
    return true;
}

static int load_all(void *data, int descriptor)
{
    session *run = data;
    const mcaload_context_options ours = {.size = sizeof ours, .project = run->options->project};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_error error = {"out of memory"};
    records = descriptor;
    bool sound =
        start_watchdog(run) &&
        context_create(&ours, run->options->settings.items, run->options->settings.count, &context,
                       &error) == MCALOAD_OK &&
        framework_open_any(context, run->built->framework, &framework, &error) == MCALOAD_OK;
    if (sound && framework->log.most < MCALOAD_LOG_DEBUG)
        framework->log.most = run->options->verbose ? MCALOAD_LOG_DEBUG : MCALOAD_LOG_INFO;
    for (size_t i = 0; sound && i < run->built->wanted_count; i++)
        if (run->trials[i].state == STATE_NOT_REACHED)
            sound = load_one(framework, &run->trials[i]);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    send_record(sound ? 'F' : 'T', 0, 0, error.message);
    return 0;
}

/* ---- In the command ---- */

static void add_step(session *run, trial *one, size_t level, const char *words)
{
    if (one->steps.count < MOST_STEPS)
        VEC_PUSH(run->memory, &one->steps, (step){level, text_copy(run->memory, words)});
    else
        one->omitted++;
}

/* A component can write to any descriptor, so nothing in a record is trusted. */
static void hear(void *data, child_channel channel, const char *line)
{
    session *run = data;
    if (channel == CHILD_OUTPUT && run->current)
        add_step(run, run->current, LEVEL_OUTPUT, line);
    if (channel == CHILD_OUTPUT || !line[0])
        return;
    char *rest;
    const size_t index = strtoul(line + 1, &rest, 10), number = strtoul(rest, &rest, 10);
    const char *words = *rest ? rest + 1 : "";
    run->finished |= line[0] == 'F';
    run->stalled |= line[0] == 'S';
    if (line[0] == 'T')
        run->trouble = text_copy(run->memory, words);
    if (index >= run->built->wanted_count || run->trials[index].state >= STATE_CRASHED)
        return;
    trial *one = &run->trials[index];
    if (line[0] == 'B')
        (void)snprintf(one->doing, sizeof one->doing, "%s", words);
    if ((line[0] == 'B' || line[0] == 'L') && number < LEVEL_OUTPUT)
        add_step(run, run->current = one, number, words);
    if (line[0] == 'O' && number < COUNT_OF(isolations)) {
        one->state = STATE_LOADED;
        one->isolation = isolations[number];
        one->reason = text_copy(run->memory, words);
    } else if (line[0] == 'X') {
        one->state = number == MCALOAD_OUTCOME_DECLINED  ? STATE_DECLINED
                     : number == MCALOAD_OUTCOME_REFUSED ? STATE_REFUSED
                                                         : STATE_FAILED;
        one->reason = text_copy(run->memory, words);
    }
}

static void blame(session *run, child_result result)
{
    trial *one = run->current;
    const bool late = run->stalled || result.end == CHILD_TIMED_OUT;
    const char *what =
        late ? text_format(run->memory, "the timeout of %g s ran out", run->options->timeout)
        : result.end == CHILD_KILLED
            ? text_format(run->memory, "%s killed the process", child_signal_name(result.code))
            : text_format(run->memory, "the process exited with status %d", result.code);
    if (!one) {
        run->trouble = text_format(run->memory, "%s before any component was loaded", what);
        return;
    }
    one->state = late ? STATE_TIMED_OUT : STATE_CRASHED;
    one->reason = text_format(run->memory, "%s while %s [%s]; avoid it with %s=^%s", what,
                              one->doing, rules_for_event(late ? EVENT_TIMEOUT : EVENT_CRASH)->name,
                              run->built->framework, one->entry->name);
}

static trial untried(const catalog *built, size_t index)
{
    const catalog_entry *entry = &built->entries.items[index];
    if (entry->standing == STANDING_WANTED)
        return (trial){.index = index, .entry = entry, .reason = ""};
    return (trial){.index = index,
                   .entry = entry,
                   .state = entry->standing == STANDING_BROKEN ? STATE_FAILED : STATE_UNWANTED,
                   .reason = entry->reason};
}

/* Each round that does not finish takes one component out, so there is an end. */
static void run_children(session *run)
{
    const child_task task = {.body = load_all,
                             .hear = hear,
                             .data = run,
                             .timeout = run->options->timeout *
                                        (double)(2 * run->built->wanted_count + 2)};
    while (!run->finished && !run->trouble && !run->memory->failed) {
        for (size_t i = 0; i < run->built->entries.count; i++)
            if (run->trials[i].state < STATE_CRASHED)
                run->trials[i] = untried(run->built, i);
        run->current = NULL;
        run->stalled = false;
        const child_result result = child_run(&task);
        if (result.end == CHILD_NOT_STARTED)
            run->trouble =
                text_format(run->memory, "cannot start a child process: %s", strerror(result.code));
        else if (!run->finished && !run->trouble)
            blame(run, result);
    }
}

static void print_trial(arena *memory, const trial *one)
{
    puts("");
    listing_print(memory, "%s: %s%s%s: %s", one->entry->name, states[one->state],
                  one->state == STATE_LOADED ? ", " : "",
                  one->state == STATE_LOADED ? one->isolation : "", one->reason);
    VEC_EACH(taken, &one->steps) {
        const bool plain = taken->level == MCALOAD_LOG_INFO || taken->level == MCALOAD_LOG_DEBUG;
        listing_print(memory, "  %s%s%s", plain ? "" : levels[taken->level], plain ? "" : ": ",
                      taken->text);
    }
    if (one->omitted)
        printf("  (and %zu more lines)\n", one->omitted);
}

static void write_trial(json *out, const catalog *built, const trial *one)
{
    json_begin_object(out, NULL);
    json_string(out, "framework", built->framework);
    json_string(out, "name", one->entry->name);
    json_string(out, "path", one->entry->path);
    json_string(out, "state", states[one->state]);
    json_string(out, "isolation", one->isolation);
    json_string(out, "reason", one->reason);
    json_begin_array(out, "steps");
    VEC_EACH(taken, &one->steps) {
        json_begin_object(out, NULL);
        json_string(out, "level", levels[taken->level]);
        json_string(out, "text", taken->text);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_document(const session *run, const listing *taken)
{
    json out = {.stream = stdout};
    listing_json_begin(&out, taken);
    json_begin_array(&out, "components");
    for (size_t i = 0; i < run->built->entries.count; i++)
        write_trial(&out, run->built, &run->trials[i]);
    json_end_array(&out);
    listing_json_end(&out, taken);
}

static void print_report(const session *run, size_t loaded, size_t errors)
{
    const catalog *built = run->built;
    listing_print(run->memory, "%s: loading %zu of %zu components, with mcaload itself as the host",
                  built->framework, built->wanted_count, built->entries.count);
    for (size_t i = 0; i < built->entries.count; i++)
        print_trial(run->memory, &run->trials[i]);
    printf("\n%zu loaded, %zu error%s\n", loaded, errors, errors == 1 ? "" : "s");
}

exit_status cli_load(arena *memory, const cli_options *options)
{
    listing taken;
    if (!listing_take(memory, options, &taken))
        return EXIT_TROUBLE;
    session run = {.memory = memory, .options = options, .built = taken.catalogs.items};
    run.trials = ARENA_ARRAY(memory, trial, run.built->entries.count);
    if (run.trials)
        run_children(&run);
    if (!run.trials || memory->failed)
        return EXIT_TROUBLE;
    if (run.trouble)
        return cli_error("%s", run.trouble);

    size_t loaded = 0, errors = 0;
    for (size_t i = 0; i < run.built->entries.count; i++) {
        loaded += run.trials[i].state == STATE_LOADED;
        errors += run.trials[i].state >= STATE_REFUSED;
    }
    if (options->json)
        write_document(&run, &taken);
    else
        print_report(&run, loaded, errors);
    return errors ? EXIT_FINDINGS : EXIT_CLEAN;
}
