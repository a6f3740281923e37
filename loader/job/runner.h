/* Runs a command under the recorder, and makes a job of what its processes loaded. */
#ifndef JOB_RUNNER_H
#define JOB_RUNNER_H

#include "job/interim.h"
#include "job/launch/launch.h"
#include "job/launch/origin.h"

typedef struct runner_request {
    launch_request launch;
    const char *pins_path; /* of pins to apply, or NULL */
    const origin *own;     /* of mcaload itself */
    const log_sink *log;   /* for warnings; may be NULL */

    /* Each may be NULL. The first is called before the command executes. The second is given the
     * job so far if the command was told to end and has not, since mcaload may soon be killed. */
    void (*on_start)(void *data, long pid);
    void (*on_stubborn)(void *data, job *so_far);
    void *data;
    interim_request interim;
} runner_request;

/* Runs the command to its end, and adds its outcome and processes to `result`, which has none yet.
 * If the command cannot be executed, fails and sets the job's status as a shell would. */
mcaload_status runner_run(const runner_request *request, job *result, mcaload_error *error);

#endif
