#include "job/runner.h"

#include "audit/pin/format.h"
#include "base/words.h"
#include "config/places.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_EXECUTABLE = 126, /* as from a shell */
    NOT_FOUND = 127,
    LONGEST_AUDITOR = 254, /* ld.so passes over a longer path in silence */
    FIRST_PAUSE_MS = 4,    /* between samples of the job's processes */
    LONGEST_PAUSE_MS = 2000,
    FIRST_STALL_PAUSE_MS = 30, /* a job that has run for less than four times this is not read */
    STUCK_PAUSE_MS = 100
};

const char *runner_auditor_path(arena *memory, const char *name)
{
    return path_join(memory, path_directory(memory, place_of_components(memory)), name);
}

static mcaload_status refuse_auditor(const char *library, const char *option, mcaload_error *error)
{
    return FAIL(error, MCALOAD_ERR_SYSTEM,
                "cannot read %s, which %s needs: %s; install mcaload again", library, option,
                strerror(errno));
}

mcaload_status runner_add_pins(const char *pins_path, text *auditors, string_vec *settings,
                               mcaload_error *error)
{
    arena *memory = auditors->memory;
    const char *library = runner_auditor_path(memory, PIN_LIBRARY);
    if (access(library, R_OK) != 0)
        return refuse_auditor(library, "--pins", error);
    if (!strstr(text_string(auditors), PIN_LIBRARY))
        text_add(auditors, ":%s", library);
    const char *path = file_real_path(memory, pins_path);
    if (strchr(path, ':'))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "%s cannot be given to " PIN_VARIABLE
                    ", which is a list with colons; move it to a path with none",
                    path);
    VEC_PUSH(memory, settings, text_format(memory, PIN_VARIABLE "=%s", path));
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

/* ld.so refuses to start if this tunable leaves no namespace for one of the auditors. */
static bool has_room_for(arena *memory, const char *auditors, const log_sink *log)
{
    static const char name[] = "glibc.rtld.nns=";
    const char *tunables = getenv("GLIBC_TUNABLES");
    const string_vec items = text_split(memory, tunables ? tunables : "", ":");
    unsigned long reserved = 0;
    VEC_EACH(item, &items)
        if (text_starts(*item, name))
            reserved = strtoul(*item + strlen(name), NULL, 0);
    if (reserved > LAYOUT_MOST_SPACES ||
        reserved + text_split(memory, auditors, ":").count <= LAYOUT_MOST_SPACES)
        return true;
    log_line(log, MCALOAD_LOG_WARNING,
             "%s%lu in GLIBC_TUNABLES leaves no namespace for mcaload, so the job is left alone; "
             "lower it to 14",
             name, reserved);
    return false;
}

/* Adds LD_AUDIT to `settings`, with the recorder first and in place of an outer mcaload's. */
static mcaload_status add_auditors(arena *memory, const runner_request *request,
                                   string_vec *settings, mcaload_error *error)
{
    const char *library = runner_auditor_path(memory, WATCH_LIBRARY);
    if (access(library, R_OK) != 0)
        return refuse_auditor(library, "--run", error);
    if (strpbrk(library, ":$") || strlen(library) > LONGEST_AUDITOR)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "ld.so cannot take %s in LD_AUDIT; install mcaload under a shorter "
                    "path, with no ':' or '$'",
                    library);
    text auditors = {.memory = memory};
    text_add(&auditors, "LD_AUDIT=%s", library);
    const char *given = getenv("LD_AUDIT");
    const string_vec inherited = words_split(memory, given ? given : "", ":");
    VEC_EACH(path, &inherited)
        if (!text_equal(path_name(*path), WATCH_LIBRARY))
            text_add(&auditors, ":%s", *path);
    const mcaload_status status =
        request->pins_path ? runner_add_pins(request->pins_path, &auditors, settings, error)
                           : MCALOAD_OK;
    if (!status && has_room_for(memory, text_string(&auditors), request->log))
        VEC_PUSH(memory, settings, text_string(&auditors));
    return memory->failed ? FAIL_MEMORY(error) : status;
}

/* If the job has no ranks but the one that it inherits, mcaload knows best which that is. */
static void correct_rank(job *the_job, const origin *own)
{
    if (the_job->ranks.count != 1 || the_job->ranks.items[0] != own->apparent_rank)
        return;
    the_job->ranks.items[0] = own->rank;
    VEC_EACH(group, &the_job->groups)
        VEC_EACH(rank, &(*group)->ranks)
            *rank = own->rank;
}

/* Samples the job's processes, and returns how long to wait before the next sample. */
static long sample(unseen_search *search, stalls *stuck, long pid, long pause)
{
    arena scratch = {0};
    const procfs_numbers processes = procfs_family(&scratch, pid);
    unseen_sample(search, &processes);
    const bool is_stuck = pause >= FIRST_STALL_PAUSE_MS && stalls_sample(stuck, &processes);
    arena_free(&scratch);
    return is_stuck ? STUCK_PAUSE_MS : pause + (pause < LONGEST_PAUSE_MS ? pause / 4 : 0);
}

/* Returns 0, or the errno with which the command could not be executed. */
static int watch(const runner_request *request, const string_vec *settings, recording *recorded,
                 job *result)
{
    unseen_search search = unseen_begin(result->memory, request->launch.command);
    launch run;
    int failure = launch_prepare(result->memory, &request->launch, settings, &run);
    if (!failure && request->on_start)
        request->on_start(request->data, run.child.pid);
    if (failure || (failure = launch_start(&run)))
        return failure;
    launch_state state;
    stalls stuck = {0};
    for (long pause = FIRST_PAUSE_MS; (state = launch_wait(&run, pause)) != LAUNCH_ENDED;) {
        pause = sample(&search, &stuck, run.child.proc_pid, pause);
        if (state == LAUNCH_STUBBORN && request->on_stubborn) {
            job so_far = *result;
            so_far.outcome = JOB_TOLD_TO_END;
            job_add_recording(&so_far, recorded, &search, &stuck);
            correct_rank(&so_far, request->own);
            request->on_stubborn(request->data, &so_far);
        }
    }
    search.pid = run.child.pid;
    search.last_name = run.last_name;
    result->signal = WIFSIGNALED(run.status) ? WTERMSIG(run.status) : 0;
    result->status = result->signal ? JOB_KILLED + result->signal : WEXITSTATUS(run.status);
    result->outcome = result->status ? JOB_FAILED : JOB_SUCCEEDED;
    job_add_recording(result, recorded, &search, &stuck);
    stalls_free(&stuck);
    correct_rank(result, request->own);
    return 0;
}

mcaload_status runner_run(const runner_request *request, job *result, mcaload_error *error)
{
    arena *memory = result->memory;
    string_vec settings = {0};
    recording recorded;
    mcaload_status status = recording_create(memory, &recorded, error);
    if (!status) {
        VEC_PUSH(memory, &settings, text_format(memory, WATCH_VARIABLE "=%s", recorded.address));
        status = add_auditors(memory, request, &settings, error);
    }
    const int failure = status ? 0 : watch(request, &settings, &recorded, result);
    recording_close(&recorded);
    if (!failure)
        return status;
    result->status = failure == ENOENT ? NOT_FOUND : NOT_EXECUTABLE;
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot run %s: %s", request->launch.command->items[0],
                strerror(failure));
}
