/* The child is the command run afresh, so that LD_PRELOAD takes effect and so that LD_DEBUG makes
 * ld.so announce each file that it relocates or initialises: the last one announced is to blame. */
#include "probe/trial.h"

#include "isolate/stub.h"
#include "probe/child.h"
#include "probe/inside.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LOADER_GAVE_UP = 127,
    MOST_ITEMS = 256 /* in each list about one file */
};

/* The file that ld.so is relocating, or whose constructors or destructors it is running. */
typedef struct loader_activity {
    char path[4096];
    bool relocating;
} loader_activity;

typedef struct trial_state {
    arena *memory;
    const probe_setup *setup;
    const probe_files *files;
    text plan;
    int flags;
    probe_trial *trial;

    probe_stage stage;
    loader_activity now;
    loader_activity outer; /* the constructor that has called dlopen, until that returns */
    char last_output[256];
    const char *cannot_probe, *no_host;
    bool used_program;
} trial_state;

static void send_errno(arena *memory, int channel, const char *what)
{
    const char *reason = text_format(memory, "%s: %s", what, strerror(errno));
    child_send(channel, (child_message){MESSAGE_CANNOT_PROBE, .text = reason});
}

static void start_child(void *data, int channel)
{
    const trial_state *state = data;
    arena *memory = state->memory;
    const int plan = stub_open(&(stub){"probe", state->plan});
    if (plan < 0) {
        send_errno(memory, channel, "a memory file cannot be made");
        return;
    }
    fcntl(plan, F_SETFD, 0);
    fcntl(channel, F_SETFD, 0);
    setenv("LD_DEBUG", "files,reloc", 1);
    unsetenv("LD_DEBUG_OUTPUT");
    if (*state->setup->preloads)
        setenv("LD_PRELOAD", state->setup->preloads, 1);
    if (*state->setup->library_path)
        setenv("LD_LIBRARY_PATH", state->setup->library_path, 1);
    VEC_EACH(variable, &state->setup->variables) {
        const size_t length = strcspn(*variable, "=");
        setenv(text_slice(memory, *variable, length), *variable + length + 1, 1);
    }
    execl("/proc/self/exe", "mcaload", PROBE_CHILD_FLAG, text_format(memory, "%d", channel),
          text_format(memory, "%d", plan), text_format(memory, "%d", state->flags), NULL);
    send_errno(memory, channel, "/proc/self/exe cannot be run");
}

static const char *after(const char *line, const char *prefix)
{
    return text_starts(line, prefix) ? line + strlen(prefix) : NULL;
}

static void add_trace(arena *memory, probe_traces *traces, const char *what, const char *library)
{
    if (traces->count < MOST_ITEMS)
        VEC_PUSH(memory, traces,
                 (probe_trace){text_copy(memory, what), text_copy(memory, library)});
}

static void on_message(void *data, const child_message *message)
{
    trial_state *state = data;
    arena *memory = state->memory;
    if (message->index >= state->files->count)
        return;
    process_probe *probe = &state->trial->results[message->index];
    switch ((probe_message)message->kind) {
    case MESSAGE_CANNOT_PROBE:
        state->cannot_probe = text_copy(memory, message->text);
        break;
    case MESSAGE_NO_HOST:
        state->no_host = text_copy(memory, message->text);
        break;
    case MESSAGE_USED_PROGRAM:
        state->used_program = true;
        break;
    case MESSAGE_REFUSED:
        probe->end = PROBE_SKIPPED;
        probe->how = text_copy(memory, message->text);
        break;
    case MESSAGE_GLOBAL:
        if (probe->made_global.count < MOST_ITEMS)
            VEC_PUSH(memory, &probe->made_global, text_copy(memory, message->text));
        break;
    case MESSAGE_HANDLER:
        add_trace(memory, &probe->handlers, child_signal_name((int)message->number), message->text);
        break;
    case MESSAGE_FLOAT:
        add_trace(memory, &probe->float_changes, message->text,
                  state->files->items[message->index].path);
        break;
    }
}

static void begin_activity(trial_state *state, const char *path, const char *suffix,
                           bool relocating)
{
    const size_t length = strlen(path) - (text_ends(path, suffix) ? strlen(suffix) : 0);
    if (relocating && !state->now.relocating && !*state->outer.path)
        state->outer = state->now;
    (void)snprintf(state->now.path, sizeof state->now.path, "%.*s", (int)length, path);
    state->now.relocating = relocating;
}

static void read_loader_line(trial_state *state, const char *line)
{
    const char *path;
    if (state->stage == STAGE_CLOSE) {
        if ((path = after(line, "calling fini: ")))
            begin_activity(state, path, " [0]", false);
    } else if ((path = after(line, "calling init: "))) {
        begin_activity(state, path, " [0]", false);
    } else if ((path = after(line, "relocation processing: "))) {
        begin_activity(state, path, " (lazy)", true);
    } else if (after(line, "opening file=") && *state->outer.path) {
        state->now = state->outer;
        *state->outer.path = '\0';
    }
}

static void read_stage(trial_state *state, const char *numbers)
{
    char *rest;
    state->stage = (probe_stage)(strtoul(numbers, &rest, 10) % (STAGE_DONE + 1));
    state->trial->last = strtoul(rest, NULL, 10) % state->files->count;
    state->now.relocating = false;
    *state->now.path = *state->outer.path = *state->last_output = '\0';
}

/* Stages come on the same stream as ld.so's lines, which keeps them in order. A line of ld.so's
 * starts with a process number, a colon and a tab. */
static void on_output(void *data, const char *line)
{
    trial_state *state = data;
    const char *mark = strstr(line, PROBE_CHILD_FLAG " ");
    const char *digits = line + strspn(line, " ");
    const char *body = after(digits + strspn(digits, "0123456789"), ":\t");
    if (mark)
        read_stage(state, mark + strlen(PROBE_CHILD_FLAG " "));
    else if (body)
        read_loader_line(state, body);
    else if (*line)
        (void)snprintf(state->last_output, sizeof state->last_output, "%s", line);
}

static const char *describe_end(const trial_state *state, child_result result)
{
    arena *memory = state->memory;
    if (state->used_program)
        return "uses the host program, which is not run";
    if (result.end == CHILD_TIMED_OUT)
        return text_format(memory, "stalls for over %g s", state->setup->timeout);
    return result.end == CHILD_KILLED
               ? text_format(memory, "dies of %s", child_signal_name(result.code))
               : text_format(memory, "exits with status %d", result.code);
}

/* Returns why the files are not to blame for an early end, or NULL if they are. */
static const char *excuse_for(const trial_state *state, child_result result)
{
    arena *memory = state->memory;
    const char *running = *state->now.path ? path_name(state->now.path) : "it";
    if (state->no_host)
        return text_format(memory, "the host's libraries do not load: %s", state->no_host);
    if (state->stage == STAGE_HOST)
        return text_format(memory, "the process %s while the host's libraries load%s%s",
                           describe_end(state, result), *state->last_output ? ": " : "",
                           state->last_output);
    if (state->used_program)
        return text_format(memory, "%s %s", running, describe_end(state, result));
    /* Undefined names are left to the rules. This one belongs to a library that a constructor
     * opened, or to a sibling that is not loaded. */
    if (result.end == CHILD_EXITED && result.code == LOADER_GAVE_UP &&
        strstr(state->last_output, "undefined symbol"))
        return text_copy(memory, state->last_output);
    return NULL;
}

static void conclude(const trial_state *state, child_result result)
{
    probe_trial *trial = state->trial;
    process_probe *probe = &trial->results[trial->last];
    trial->no_host = state->no_host || state->stage == STAGE_HOST;
    if (state->stage == STAGE_DONE && !trial->no_host)
        return;
    const char *excuse = excuse_for(state, result);
    if (excuse && state->stage == STAGE_CLOSE)
        return;
    trial->ended_early = true;
    if (excuse) {
        *probe = (process_probe){.end = PROBE_SKIPPED, .how = excuse};
        return;
    }
    probe->end = result.end == CHILD_TIMED_OUT ? PROBE_HUNG : PROBE_CRASHED;
    probe->how = describe_end(state, result);
    probe->library = *state->now.path ? text_copy(state->memory, state->now.path) : NULL;
    probe->said = *state->last_output ? text_copy(state->memory, state->last_output) : NULL;
    probe->relocating = state->now.relocating;
    probe->unloading = state->stage == STAGE_CLOSE;
}

mcaload_status probe_trial_run(const probe_setup *setup, const probe_files *files, bool lazy,
                               probe_trial *trial, mcaload_error *error)
{
    arena *memory = setup->target->memory, scratch = {0};
    const process *model = &setup->target->files.model;
    const bool deep = model->habits.deepbind && model->mode != MCALOAD_MODE_NAMESPACE;
    *trial = (probe_trial){.results = ARENA_ARRAY(memory, process_probe, files->count)};
    trial_state state = {.memory = memory,
                         .setup = setup,
                         .files = files,
                         .plan = probe_plan(&scratch, setup, files),
                         .flags = (lazy ? RTLD_LAZY : RTLD_NOW) | (deep ? RTLD_DEEPBIND : 0),
                         .trial = trial};
    if (memory->failed || scratch.failed) {
        arena_free(&scratch);
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < files->count; i++)
        trial->results[i].end = PROBE_LOADED;
    const child_result result =
        child_run(&(child_task){start_child, on_message, on_output, &state, setup->timeout});
    arena_free(&scratch);
    if (result.end == CHILD_NOT_STARTED)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "cannot start a process for --probe: %s; raise the limits (ulimit -u, -n)",
                    strerror(result.code));
    if (state.cannot_probe)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "--probe could probe nothing, since %s; check that /proc is mounted and the "
                    "limits (ulimit -a), or leave --probe out",
                    state.cannot_probe);
    conclude(&state, result);
    return MCALOAD_OK;
}
