#include "job/interim.h"

#include "base/clock.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_GAP_MS = 100,
    GAP_UNIT_MS = 250, /* times the square of the number of descriptions so far */
    REST_FACTOR = 10,  /* so that they take a tenth of one core at most */
    STUCK_REST_FACTOR = 2
};

interim interim_begin(interim_request request)
{
    return (interim){.request = request, .started_ms = clock_ms()};
}

/* A job that has just got stuck is about to be killed by its user. */
static bool is_due(const interim *state, const watcher *watch)
{
    const long long gap = watch->is_stuck && !state->was_stuck
                              ? STUCK_REST_FACTOR * state->took_ms
                              : MAX(REST_FACTOR * state->took_ms,
                                    FIRST_GAP_MS + GAP_UNIT_MS * state->count * state->count);
    return state->request.compose && !state->child && clock_ms() >= state->started_ms + gap;
}

static _Noreturn void describe(const interim *state, watcher *watch, job so_far)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    watcher_collect(watch, &so_far);
    const text content = state->request.compose(state->request.data, &so_far);
    _exit(!content.length || so_far.memory->failed || file_write(state->result, &content));
}

void interim_start(interim *state, watcher *watch, const job *blank)
{
    if (!is_due(state, watch))
        return;
    const uint64_t progress = recording_progress(&watch->recorded);
    if ((progress == state->progress && watch->is_stuck == state->was_stuck) ||
        (state->result = memfd_create("mcaload-interim", MFD_CLOEXEC)) < 0)
        return;
    state->progress = progress;
    state->was_stuck = watch->is_stuck;
    state->started_ms = clock_ms();
    state->count++;
    const pid_t child = fork();
    if (!child)
        describe(state, watch, *blank);
    if (child < 0)
        close(state->result);
    else
        state->child = child;
}

static void forget_child(interim *state)
{
    close(state->result);
    state->child = 0;
    state->took_ms = clock_ms() - state->started_ms;
}

void interim_poll(interim *state)
{
    int status = 0;
    if (!state->child || waitpid(state->child, &status, WNOHANG) == 0)
        return;
    const off_t size = status ? 0 : lseek(state->result, 0, SEEK_END);
    char *bytes =
        size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, state->result, 0) : MAP_FAILED;
    if (bytes != MAP_FAILED) {
        if (!state->request.deliver(state->request.data,
                                    &(text){.bytes = bytes, .length = (size_t)size}))
            state->request.compose = NULL;
        munmap(bytes, (size_t)size);
    }
    forget_child(state);
}

void interim_cancel(interim *state)
{
    if (!state->child)
        return;
    kill(state->child, SIGKILL);
    waitpid(state->child, NULL, 0);
    forget_child(state);
}
