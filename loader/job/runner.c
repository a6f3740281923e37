#include "job/runner.h"

#include "base/clock.h"
#include "job/auditors.h"

#include <errno.h>
#include <sys/param.h>

enum {
    NOT_EXECUTABLE = 126, /* as from a shell */
    NOT_FOUND = 127,
    POLL_MS = 10 /* while a description is being made */
};

/* Passes on signals and watches the command, until it ends. */
static void follow(const runner_request *request, launch *run, watcher *watch, job blank)
{
    interim described = interim_begin(request->interim);
    long long sample_ms = clock_ms() + watch->pause_ms;
    for (;;) {
        const long most = described.child ? POLL_MS : watcher_fold(watch);
        const long long left = described.child ? most : sample_ms - clock_ms();
        const launch_state state = launch_wait(run, (long)MAX(0, MIN(left, most)));
        if (state == LAUNCH_ENDED)
            break;
        interim_poll(&described);
        if (state != LAUNCH_STUBBORN && clock_ms() < sample_ms)
            continue;
        watcher_sample(watch, run->child.proc_pid);
        sample_ms = clock_ms() + watch->pause_ms;
        if (state != LAUNCH_STUBBORN) {
            interim_start(&described, watch, &blank);
        } else if (request->on_stubborn) {
            interim_cancel(&described);
            blank.outcome = JOB_TOLD_TO_END;
            job so_far = blank;
            watcher_collect(watch, &so_far);
            request->on_stubborn(request->data, &so_far);
        }
    }
    interim_cancel(&described);
}

/* Returns 0, or the errno with which the command could not be executed. */
static int run_watched(const runner_request *request, const string_vec *settings, watcher *watch,
                       job *result)
{
    launch run;
    int failure = launch_prepare(result->memory, &request->launch, settings, watch->entrance, &run);
    if (!failure && request->on_start)
        request->on_start(request->data, run.child.pid);
    if (failure || (failure = launch_start(&run)))
        return failure;
    watch->search.pid = run.child.pid;
    follow(request, &run, watch, *result);
    door_close(&watch->entrance);
    watch->search.last_name = run.last_name;
    job_set_end(result, run.status);
    watcher_collect(watch, result);
    return 0;
}

mcaload_status runner_run(const runner_request *request, job *result, mcaload_error *error)
{
    string_vec settings = {0};
    watcher watch;
    mcaload_status status = watcher_begin(result->memory, request->launch.command, &watch, error);
    if (!status)
        status = auditors_add(result->memory, watch.recorded.address, request->pins_path,
                              request->log, &settings, error);
    watch.own = request->own;
    const int failure = status ? 0 : run_watched(request, &settings, &watch, result);
    watcher_end(&watch);
    if (!failure)
        return status;
    result->status = failure == ENOENT ? NOT_FOUND : NOT_EXECUTABLE;
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot run %s: %s", request->launch.command->items[0],
                strerror(failure));
}
