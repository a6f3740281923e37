/* --probe, in the command. The child is the command run afresh, so that LD_PRELOAD takes effect and
 * so that LD_DEBUG makes ld.so announce each constructor: the last one announced is to blame. */
#include "cli/probe.h"

#include "cli/child.h"
#include "cli/probe_child.h"
#include "process/runtime.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOADER_GAVE_UP = 127,
    MOST_RECORDS = 256
};

typedef struct trial {
    check_target *target;
    process_probe *probe;
    string_vec arguments;
    const char *preloads;
    probe_stage stage;
    char running[4096], said[256];
} trial;

static int start_child(void *data, int records)
{
    const trial *state = data;
    state->arguments.items[2] = text_format(state->target->memory, "%d", records);
    fcntl(records, F_SETFD, 0);
    setenv("LD_DEBUG", "files", 1);
    unsetenv("LD_DEBUG_OUTPUT");
    if (*state->preloads)
        setenv("LD_PRELOAD", state->preloads, 1);
    execv("/proc/self/exe", (char *const *)(uintptr_t)state->arguments.items);
    perror("/proc/self/exe");
    return LOADER_GAVE_UP;
}

static const char *after(const char *line, const char *prefix)
{
    return text_starts(line, prefix) ? line + strlen(prefix) : NULL;
}

static void hear_record(trial *state, const char *line)
{
    arena *memory = state->target->memory;
    process_probe *probe = state->probe;
    const char *rest;
    if ((rest = after(line, "refused "))) {
        probe->how = text_copy(memory, rest);
    } else if ((rest = after(line, "global ")) && probe->made_global.count < MOST_RECORDS) {
        VEC_PUSH(memory, &probe->made_global, text_copy(memory, rest));
    } else if ((rest = after(line, "handler ")) && probe->handlers.count < MOST_RECORDS) {
        char *path;
        const char *name = text_copy(memory, child_signal_name((int)strtol(rest, &path, 10)));
        VEC_PUSH(memory, &probe->handlers,
                 (probe_handler){name, text_copy(memory, path + (*path == ' '))});
    }
}

/* Stages come on the same stream as ld.so's lines, which keeps them in order. Those start with a
 * process number, a colon and a tab. */
static void hear_output(trial *state, const char *line)
{
    const char *mark = strstr(line, PROBE_CHILD_FLAG " stage ");
    const char *digits = line + strspn(line, " ");
    const char *body = after(digits + strspn(digits, "0123456789"), ":\t"), *path;
    if (mark) {
        state->stage = (probe_stage)(strtoul(mark + strlen(PROBE_CHILD_FLAG " stage "), NULL, 10) %
                                     (STAGE_DONE + 1));
        state->running[0] = state->said[0] = '\0';
    } else if (!body && *line) {
        (void)snprintf(state->said, sizeof state->said, "%s", line);
    } else if (body && (path = after(body, state->stage == STAGE_CLOSE ? "calling fini: "
                                                                       : "calling init: "))) {
        const size_t length = strlen(path) - (text_ends(path, " [0]") ? strlen(" [0]") : 0);
        (void)snprintf(state->running, sizeof state->running, "%.*s", (int)length, path);
    }
}

static void hear(void *data, child_channel channel, const char *line)
{
    (channel == CHILD_RECORD ? hear_record : hear_output)(data, line);
}

static void conclude(const trial *state, child_result result, double timeout)
{
    arena *memory = state->target->memory;
    process_probe *probe = state->probe;
    if (state->stage == STAGE_DONE) {
        probe->end = probe->how ? PROBE_SKIPPED : PROBE_LOADED;
        return;
    }
    probe->end = result.end == CHILD_TIMED_OUT ? PROBE_HUNG : PROBE_CRASHED;
    probe->how = result.end == CHILD_TIMED_OUT
                     ? text_format(memory, "stalls for over %g s", timeout)
                 : result.end == CHILD_KILLED
                     ? text_format(memory, "dies of %s", child_signal_name(result.code))
                     : text_format(memory, "exits with status %d", result.code);
    probe->library = state->running[0] ? text_copy(memory, state->running) : NULL;
    probe->said = state->said[0] ? text_copy(memory, state->said) : NULL;
    probe->unloading = state->stage == STAGE_CLOSE;
    if (state->stage == STAGE_HOST) {
        probe->end = PROBE_SKIPPED;
        probe->how = text_format(memory, "the process %s while the host's libraries load. %s",
                                 probe->how, state->said);
    } else if (result.end == CHILD_EXITED && result.code == LOADER_GAVE_UP &&
               strstr(state->said, "undefined symbol")) {
        probe->end =
            PROBE_SKIPPED; /* a constructor called into the host program, which is not here */
        probe->how = probe->said;
    }
}

/* A sanitizer's runtime ends a process that loads it late. */
static bool can_be_opened(const link_object *object)
{
    return !object->file->elf.program && !runtime_is_sanitizer(&object->file->elf);
}

static mcaload_status probe_one(check_target *target, process_plugin *plugin, const char *mode,
                                double timeout, mcaload_error *error)
{
    arena *memory = target->memory;
    plugin->probe = (process_probe){0};
    trial state = {.target = target, .probe = &plugin->probe};
    const char *const fixed[] = {"mcaload", PROBE_CHILD_FLAG, "", mode, plugin->path};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        VEC_PUSH(memory, &state.arguments, fixed[i]);
    VEC_EACH(object, &target->files.host.global)
        if (can_be_opened(*object))
            VEC_PUSH(memory, &state.arguments, (*object)->path);
    VEC_PUSH(memory, &state.arguments, NULL);
    text preloads = {.memory = memory};
    /* Preloads come first among what the program needs. */
    for (size_t i = 0; i < target->files.host.program->needs.count; i++) {
        const link_object *needed = target->files.host.program->needs.items[i].object;
        if (needed &&
            (i < target->request->preloads.count || runtime_is_sanitizer(&needed->file->elf)))
            text_add(&preloads, "%s%s", preloads.length ? ":" : "", needed->path);
    }
    state.preloads = text_string(&preloads);
    if (memory->failed)
        return FAIL_MEMORY(error);

    const child_result result = child_run(&(child_task){start_child, hear, &state, timeout});
    if (result.end == CHILD_NOT_STARTED)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "cannot start a process for --probe: %s; raise the limits (ulimit -u, -n)",
                    strerror(result.code));
    conclude(&state, result, timeout);
    return MCALOAD_OK;
}

mcaload_status probe_plugins(check_target *target, double timeout, mcaload_error *error)
{
    if (target->files.world.machine != elf_machine_native() || target->files.world.sysroot)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "--probe cannot run another machine's files; run it there, or leave it out");
    VEC_EACH(slot, &target->files.whole.plugins) {
        process_plugin *plugin = *slot;
        if (!process_can_load(plugin))
            continue;
        /* Only RTLD_LOCAL shows who makes itself global, but a plugin may rightly need RTLD_GLOBAL.
         */
        mcaload_status status = probe_one(target, plugin, "local", timeout, error);
        if (!status && plugin->probe.end == PROBE_CRASHED &&
            target->files.whole.mode == MCALOAD_MODE_GLOBAL)
            status = probe_one(target, plugin, "global", timeout, error);
        if (status)
            return status;
    }
    return MCALOAD_OK;
}
