#include "job/runner.h"

#include "job/auditors.h"
#include "job/watcher.h"

#include <errno.h>

enum {
    NOT_EXECUTABLE = 126, /* as from a shell */
    NOT_FOUND = 127
};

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

/* Returns 0, or the errno with which the command could not be executed. */
static int run_watched(const runner_request *request, const string_vec *settings, watcher *watch,
                       job *result)
{
    launch run;
    int failure = launch_prepare(result->memory, &request->launch, settings, &run);
    if (!failure && request->on_start)
        request->on_start(request->data, run.child.pid);
    if (failure || (failure = launch_start(&run)))
        return failure;
    for (launch_state state; (state = launch_wait(&run, watch->pause_ms)) != LAUNCH_ENDED;) {
        watcher_sample(watch, run.child.proc_pid);
        if (state == LAUNCH_STUBBORN && request->on_stubborn) {
            job so_far = *result;
            so_far.outcome = JOB_TOLD_TO_END;
            watcher_collect(watch, &so_far);
            correct_rank(&so_far, request->own);
            request->on_stubborn(request->data, &so_far);
        }
    }
    watch->search.pid = run.child.pid;
    watch->search.last_name = run.last_name;
    job_set_end(result, run.status);
    watcher_collect(watch, result);
    correct_rank(result, request->own);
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
    const int failure = status ? 0 : run_watched(request, &settings, &watch, result);
    watcher_end(&watch);
    if (!failure)
        return status;
    result->status = failure == ENOENT ? NOT_FOUND : NOT_EXECUTABLE;
    return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot run %s: %s", request->launch.command->items[0],
                strerror(failure));
}
