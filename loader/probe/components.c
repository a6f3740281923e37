#include "probe/components.h"

#include "catalog/requirements.h"
#include "probe/child.h"
#include "rules/table.h"
#include "select/selection.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The kinds of child_message, and what each carries. */
enum {
    MESSAGE_STEP = 'B',     /* a log level, and the step that begins */
    MESSAGE_LOG = 'L',      /* a log level, and any other line */
    MESSAGE_OPEN = 'O',     /* an mcaload_isolation, and the reason for it */
    MESSAGE_NOT_OPEN = 'X', /* an mcaload_outcome, and the reason for it */
    MESSAGE_REQUIRED = 'R', /* after a required component's step: the list that leaves it out */
    MESSAGE_FINISHED = 'F',
    MESSAGE_ERROR = 'T', /* why the child cannot go on */
    MESSAGE_STALLED = 'S'
};

enum {
    MOST_STEPS = 500, /* of one component, which may print for ever */
    WATCHDOG_POLLS = 20
};

typedef struct session {
    arena *memory;
    const components_request *request;
    component_trial *trials;
    component_trial *current; /* the last that the child has logged a line for */
    const char *error;
    bool finished, stalled;
} session;

/* ---- In the child ---- */

static int to_command;
static atomic_size_t busy_with; /* the index of the component at work, for the watchdog */

/* Ends the child if it spends the timeout on one component. The timeout of the whole child stands
 * behind this one, in case a component stops this thread too. */
static void *watchdog(void *data)
{
    const session *run = data;
    const long long pause = (long long)(run->request->timeout * 1e9 / WATCHDOG_POLLS);
    for (int idle = 0; idle < WATCHDOG_POLLS;) {
        const size_t before = busy_with;
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
        idle = busy_with == before ? idle + 1 : 0;
    }
    child_send(to_command, (child_message){MESSAGE_STALLED, .text = ""});
    _exit(0);
}

static bool start_watchdog(session *run)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&thread, NULL, watchdog, run) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && pthread_detach(thread) == 0;
}

static void send_message(char kind, size_t index, size_t number, const char *words)
{
    busy_with = index;
    child_send(to_command, (child_message){kind, index, number, words});
}

static void send_log_line(const logger *log, mcaload_log_level level, bool is_step,
                          const char *line)
{
    send_message(is_step ? MESSAGE_STEP : MESSAGE_LOG, log->index, level, line);
}

/* What a required framework does counts for the component at work. */
static void send_required_line(void *data, mcaload_log_level level, const char *line)
{
    (void)data;
    send_message(MESSAGE_LOG, busy_with, level, line);
}

static void send_required_step(const logger *log, mcaload_log_level level, bool is_step,
                               const char *line)
{
    mcaload_error words;
    error_write(&words, "%s, in %s", line, log->label);
    send_message(is_step ? MESSAGE_STEP : MESSAGE_LOG, busy_with, level, words.message);
    if (!is_step)
        return;
    const char *name = path_name(log->label);
    error_write(&words, "%.*s=^%s", (int)(name - 1 - log->label), log->label, name);
    send_message(MESSAGE_REQUIRED, busy_with, 0, words.message);
}

typedef VEC(mcaload_framework *) framework_vec;

/* Opens the framework and all that it requires, as a host may, so that their steps are seen. */
static bool open_frameworks(const session *run, mcaload_context *context, framework_vec *opened,
                            mcaload_error *error)
{
    arena *memory = run->memory;
    string_vec names = {0};
    VEC_PUSH(memory, &names, run->request->catalog->framework);
    for (size_t i = 0; i < names.count; i++) {
        if (!VEC_PUSH(memory, opened, NULL) ||
            framework_open_any(context, names.items[i], &opened->items[i], error))
            return false;
        mcaload_framework *framework = opened->items[i];
        if (framework->log.most < MCALOAD_LOG_DEBUG)
            framework->log.most = run->request->verbose ? MCALOAD_LOG_DEBUG : MCALOAD_LOG_INFO;
        framework->log.write = i ? send_required_line : NULL;
        for (size_t at = 0; at < framework->components.wanted_count; at++) {
            member *component = &framework->members[at];
            component->log.observe = i ? send_required_step : send_log_line;
            const string_vec required = requirements_of(memory, component->listed->described);
            VEC_EACH(name, &required)
                if (!is_among(*name, &names))
                    VEC_PUSH(memory, &names, *name);
        }
    }
    return opened->count && !memory->failed;
}

/* Returns false if memory ran out. */
static bool load_component(mcaload_framework *framework, size_t index, const char *name)
{
    for (size_t i = 0; i < framework->components.wanted_count; i++) {
        member *component = &framework->members[i];
        if (!text_equal(component->listed->name, name))
            continue;
        component->log.index = index;
        instance transient = {0};
        module_set required;
        const mcaload_status status =
            selection_meet_requirements(framework, component, NULL, &required, &transient.reason);
        transient.outcome =
            status == MCALOAD_ERR_NONE ? MCALOAD_OUTCOME_DECLINED : MCALOAD_OUTCOME_FAILED;
        const instance *result =
            status ? &transient
                   : instance_get(&framework->instances, component, &required, &transient);
        lending_drop_set(&required);
        if (result && result->is_open)
            send_message(MESSAGE_OPEN, index, result->file.isolation, result->file.reason);
        else if (result)
            send_message(MESSAGE_NOT_OPEN, index, result->outcome, result->reason.message);
        return result != NULL;
    }
    send_message(MESSAGE_NOT_OPEN, index, MCALOAD_OUTCOME_FAILED,
                 "its file changed while mcaload ran");
    return true;
}

static void load_all(void *data, int channel)
{
    session *run = data;
    const components_request *request = run->request;
    const mcaload_context_options options = {.size = sizeof options, .project = request->project};
    mcaload_context *context = NULL;
    framework_vec opened = {0};
    mcaload_error error = {"out of memory"};
    to_command = channel;
    bool ok =
        start_watchdog(run) &&
        !context_create(&options, request->settings, request->setting_count, &context, &error) &&
        open_frameworks(run, context, &opened, &error);
    for (size_t i = 0; ok && i < request->catalog->wanted_count; i++)
        if (run->trials[i].state == STATE_NOT_REACHED)
            ok = load_component(opened.items[0], i, run->trials[i].entry->name);
    VEC_EACH(framework, &opened)
        mcaload_framework_close(*framework);
    mcaload_context_free(context);
    send_message(ok ? MESSAGE_FINISHED : MESSAGE_ERROR, 0, 0, error.message);
}

/* ---- In the command ---- */

static void add_step(session *run, size_t level, const char *line)
{
    if (run->current->steps.count < MOST_STEPS)
        VEC_PUSH(run->memory, &run->current->steps,
                 (component_step){level, text_copy(run->memory, line)});
    else
        run->current->omitted_steps++;
}

static void on_output(void *data, const char *line)
{
    session *run = data;
    if (run->current)
        add_step(run, LEVEL_OUTPUT, line);
}

static void on_message(void *data, const child_message *message)
{
    static const char *const isolations[] = {"built-in", "local", "dependency-first", "namespace"};
    session *run = data;
    const char kind = message->kind;
    const size_t index = message->index, number = message->number;
    run->finished |= kind == MESSAGE_FINISHED;
    run->stalled |= kind == MESSAGE_STALLED;
    if (kind == MESSAGE_ERROR)
        run->error = text_copy(run->memory, message->text);
    if (index >= run->request->catalog->wanted_count || run->trials[index].state >= STATE_CRASHED)
        return;
    component_trial *trial = &run->trials[index];
    if (kind == MESSAGE_STEP)
        (void)snprintf(trial->last_step, sizeof trial->last_step, "%s", message->text);
    if (kind == MESSAGE_STEP || kind == MESSAGE_REQUIRED)
        trial->exclusion = kind == MESSAGE_STEP ? NULL : text_copy(run->memory, message->text);
    if ((kind == MESSAGE_STEP || kind == MESSAGE_LOG) && number < LEVEL_OUTPUT) {
        run->current = trial;
        add_step(run, number, message->text);
    } else if (kind == MESSAGE_OPEN && number < COUNT_OF(isolations)) {
        trial->state = STATE_LOADED;
        trial->isolation = isolations[number];
        trial->reason = text_copy(run->memory, message->text);
    } else if (kind == MESSAGE_NOT_OPEN) {
        trial->state = number == MCALOAD_OUTCOME_DECLINED  ? STATE_DECLINED
                       : number == MCALOAD_OUTCOME_REFUSED ? STATE_REFUSED
                                                           : STATE_FAILED;
        trial->reason = text_copy(run->memory, message->text);
    }
}

/* Blames the child's early end on the component that was at work. */
static void blame(session *run, child_result result)
{
    arena *memory = run->memory;
    component_trial *trial = run->current;
    const bool late = run->stalled || result.end == CHILD_TIMED_OUT;
    const char *what =
        late ? text_format(memory, "the timeout of %g s ran out", run->request->timeout)
        : result.end == CHILD_KILLED
            ? text_format(memory, "%s killed the process", child_signal_name(result.code))
            : text_format(memory, "the process exited with status %d", result.code);
    if (!trial) {
        run->error = text_format(memory, "%s before any component was loaded", what);
        return;
    }
    trial->state = late ? STATE_TIMED_OUT : STATE_CRASHED;
    trial->reason =
        text_format(memory, "%s while %s [%s]; avoid it with %s", what, trial->last_step,
                    rules_for_event(late ? EVENT_TIMEOUT : EVENT_CRASH)->name,
                    trial->exclusion ? trial->exclusion
                                     : TEXT_CONCAT(memory, run->request->catalog->framework, "=^",
                                                   trial->entry->name));
}

static component_trial untried(const catalog_entry *entry)
{
    if (entry->standing == STANDING_WANTED)
        return (component_trial){.entry = entry, .reason = ""};
    const component_state state =
        entry->standing == STANDING_BROKEN || entry->requested ? STATE_FAILED : STATE_UNWANTED;
    return (component_trial){.entry = entry, .state = state, .reason = entry->reason};
}

const char *components_load(arena *memory, const components_request *request,
                            component_trials *trials)
{
    VEC_EACH(entry, &request->catalog->entries)
        VEC_PUSH(memory, trials, untried(entry));
    const double timeout = request->timeout * (double)(2 * request->catalog->wanted_count + 2);
    /* Each round that does not finish takes one component out, so there is an end. */
    while (!memory->failed) {
        session run = {.memory = memory, .request = request, .trials = trials->items};
        const child_result result =
            child_run(&(child_task){load_all, on_message, on_output, &run, timeout});
        if (result.end == CHILD_NOT_STARTED)
            return text_format(memory, "cannot start a child process: %s", strerror(result.code));
        if (!run.finished && !run.error)
            blame(&run, result);
        if (run.finished || run.error)
            return run.error;
        VEC_EACH(trial, trials)
            if (trial->state < STATE_CRASHED)
                *trial = untried(trial->entry);
    }
    return NULL;
}
