#include "job/cure/attempt.h"

#include "base/clock.h"
#include "base/file.h"
#include "job/auditors.h"
#include "job/cure/launcher.h"
#include "job/cure/supervisor.h"
#include "job/summary.h"
#include "job/watcher.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TAIL_BYTES = 2048,
    CHUNK = 1 << 16,
    LONGEST_POLL_MS = 200 /* a signal just before poll does not interrupt it */
};

typedef struct attempt {
    attempt_setup *setup;
    watcher *watch; /* may be NULL */
    supervisor running;
    int output;
    char tail[TAIL_BYTES];
    size_t tail_size;
    bool ended;
} attempt;

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

mcaload_status attempt_open(attempt_setup *setup, mcaload_error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = note_interruption, .sa_flags = SA_RESTART},
                      NULL);
    }
    const int failure = input_open(&setup->input);
    return failure ? FAIL(error, MCALOAD_ERR_SYSTEM,
                          "cannot make a temporary file to keep standard input in: %s; redirect it "
                          "from a file",
                          strerror(failure))
                   : MCALOAD_OK;
}

void attempt_close(const attempt_setup *setup)
{
    input_close(&setup->input);
}

/* Keeps the end of what the command writes. */
static void read_output(attempt *run)
{
    char bytes[CHUNK];
    const ssize_t count = read(run->output, bytes, sizeof bytes);
    if (count <= 0)
        return;
    const size_t fresh = count < TAIL_BYTES ? (size_t)count : TAIL_BYTES;
    const size_t kept = run->tail_size + fresh > TAIL_BYTES ? TAIL_BYTES - fresh : run->tail_size;
    memmove(run->tail, run->tail + run->tail_size - kept, kept);
    memcpy(run->tail + kept, bytes + (size_t)count - fresh, fresh);
    run->tail_size = kept + fresh;
}

/* Serves the command until it ends, its time is up or mcaload is told to end. Returns 0, or errno.
 */
static int serve(attempt *run)
{
    const long long end_ms = clock_ms() + (long long)(run->setup->timeout * 1000);
    long long sample_ms = run->watch ? clock_ms() + run->watch->pause_ms : end_ms;
    int failure = 0;
    if (run->watch)
        run->watch->search.pid = run->running.command;
    for (long long now; !failure && !run->ended && !interruption && (now = clock_ms()) < end_ms;) {
        if (run->watch && now >= sample_ms) {
            watcher_sample(run->watch, run->running.command);
            sample_ms = clock_ms() + run->watch->pause_ms;
        }
        const long long wait_ms = (sample_ms < end_ms ? sample_ms : end_ms) - now;
        const long most_ms = run->watch ? watcher_fold(run->watch) : LONGEST_POLL_MS;
        struct pollfd ready[] = {{run->running.channel, POLLIN, 0},
                                 {run->output, POLLIN, 0},
                                 input_wanted(&run->setup->input),
                                 {run->watch ? run->watch->entrance.socket : -1, POLLIN, 0}};
        poll(ready, COUNT_OF(ready), (int)(wait_ms < most_ms ? wait_ms : most_ms));
        run->ended = ready[0].revents;
        if (ready[1].revents)
            read_output(run);
        if (run->watch && ready[3].revents)
            door_answer(&run->watch->entrance);
        failure = ready[2].revents ? input_advance(&run->setup->input) : 0;
    }
    read_output(run);
    return failure;
}

/* Returns 0, or errno. */
static int start(attempt *run, arena *scratch, supervisor_request request)
{
    int ends[2] = {-1, -1};
    request.input = input_begin_run(&run->setup->input);
    int failure = request.input < 0 || pipe2(ends, O_CLOEXEC) != 0 ? errno : 0;
    run->output = request.unwanted[0] = ends[0];
    request.unwanted[1] = run->setup->input.feed;
    request.output = ends[1];
    if (!failure) {
        fcntl(run->output, F_SETFL, O_NONBLOCK);
        failure = supervisor_start(scratch, &request, &run->running);
        close(ends[1]);
    }
    if (request.input >= 0)
        close(request.input);
    return failure;
}

/* A job that hangs is examined as it stands, before the signals that end it. */
static void take_result(attempt *run, job *watched, attempt_result *result)
{
    arena *memory = run->setup->memory;
    job unwatched = {.memory = memory}, *ended = watched ? watched : &unwatched;
    job_set_end(ended, run->ended ? supervisor_status(&run->running) : SIGTERM);
    ended->time_limit = run->ended ? 0 : run->setup->timeout;
    result->succeeded = ended->outcome == JOB_SUCCEEDED;
    result->timed_out = !run->ended;
    result->words = job_ending_words(ended);
    for (size_t i = 0; i < run->tail_size; i++)
        if (!run->tail[i])
            run->tail[i] = ' ';
    result->last_lines = text_slice(memory, run->tail, run->tail_size);
    if (watched)
        watcher_collect(run->watch, watched);
}

static mcaload_status run_with(attempt *run, arena *scratch, const char *pins_path, job *watched,
                               attempt_result *result, mcaload_error *error)
{
    attempt_setup *setup = run->setup;
    string_vec settings = {0};
    const mcaload_status status =
        auditors_add(scratch, watched ? run->watch->recorded.address : NULL, pins_path, setup->log,
                     &settings, error);
    if (status)
        return status;
    const string_vec command =
        pins_path ? launcher_forward_pins(scratch, setup->command) : *setup->command;
    const double start_time = clock_seconds();
    const int failure = start(
        run, scratch,
        (supervisor_request){.command = &command, .settings = &settings, .temporary = pins_path});
    const int input_failure = failure ? 0 : serve(run);
    result->seconds = clock_seconds() - start_time;
    result->removed_pins = pins_path && access(pins_path, F_OK) != 0;
    if (!failure && !input_failure && !interruption)
        take_result(run, watched, result);
    input_end_run(&setup->input);
    supervisor_end(&run->running);
    if (run->output >= 0)
        close(run->output);
    if (failure)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot run %s: %s", command.items[0],
                    strerror(failure));
    return input_failure
               ? FAIL(error, MCALOAD_ERR_SYSTEM,
                      "cannot keep standard input for the next run: %s; redirect it from a file",
                      strerror(input_failure))
               : MCALOAD_OK;
}

/* Each run has a file of a new name, since other machines may cache the old one. */
static mcaload_status write_pins(arena *scratch, const char *directory, const text *pins,
                                 const char **path, mcaload_error *error)
{
    text name = {.memory = scratch};
    text_add(&name, "%s/.mcaload-cure-XXXXXX", directory);
    if (scratch->failed)
        return FAIL_MEMORY(error);
    const int file = mkostemp(name.bytes, O_CLOEXEC);
    int failure = file < 0 ? errno : file_write(file, pins);
    *path = file < 0 ? NULL : name.bytes;
    if (file >= 0 && close(file) != 0)
        failure = errno;
    return failure ? FAIL(error, MCALOAD_ERR_SYSTEM,
                          "cannot write pins to try in %s: %s; give --write-pins with a file in "
                          "another directory",
                          directory, strerror(failure))
                   : MCALOAD_OK;
}

mcaload_status attempt_run(attempt_setup *setup, const text *pins, job *watched,
                           attempt_result *result, mcaload_error *error)
{
    arena scratch = {0};
    watcher watch;
    attempt run = {
        .setup = setup, .watch = watched ? &watch : NULL, .running.channel = -1, .output = -1};
    const char *pins_path = NULL;
    *result = (attempt_result){.words = "", .last_lines = ""};
    mcaload_status status =
        watched ? watcher_begin(setup->memory, setup->command, &watch, error) : MCALOAD_OK;
    if (!status && pins)
        status = write_pins(&scratch, setup->directory, pins, &pins_path, error);
    if (!status && !interruption)
        status = run_with(&run, &scratch, pins_path, watched, result, error);
    if (pins_path)
        unlink(pins_path);
    if (watched)
        watcher_end(&watch);
    setup->memory->failed |= scratch.failed;
    arena_free(&scratch);
    if ((setup->interruption = interruption))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "the search was interrupted, and no pins were written");
    return !status && setup->memory->failed ? FAIL_MEMORY(error) : status;
}
