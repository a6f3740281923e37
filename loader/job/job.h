/* The processes of a job, with what the rules found in them. Processes that did the same are one
 * group, which is examined once. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/examine.h"
#include "job/ledger.h"
#include "job/trace/unseen.h"
#include "model/ranks.h"

typedef struct job_group {
    const trace *trace; /* of the first process */
    examination *examined;
    VEC(long) pids;
    VEC(size_t) numbers; /* of the same processes in the job, since ids are used again */
    rank_set ranks;
    uint64_t start_time, dlopen_time; /* the latest among its processes */
} job_group;

enum {
    JOB_LOADER_FAILED = 127, /* the status with which ld.so ends a process */
    JOB_KILLED = 128         /* plus a signal, in a status */
};

typedef enum job_outcome {
    JOB_RUNNING, /* or it is a core file */
    JOB_TOLD_TO_END,
    JOB_SUCCEEDED,
    JOB_FAILED
} job_outcome;

/* Set the first group of members and zero the rest. */
typedef struct job {
    arena *memory;
    machine machine;
    struct ldso_pins *pins; /* to judge it as if it had them; may be NULL */
    preset_list presets;
    why_search why;
    bool keeps_bindings; /* of every process, for a record */
    job_outcome outcome;
    double time_limit; /* in seconds, if mcaload ended the command for reaching it; else 0 */
    int status;        /* as a shell gives it */
    int signal;        /* that ended the command, or the process of a core file; else 0 */

    VEC(job_group *) groups;
    size_t process_count;
    uint64_t last_start; /* of the program that the command's own process ran last */
    rank_set ranks;
    examine_findings findings; /* about the job as a whole */
    VEC(ldso_world *) worlds;
    map world_by_key, containers;
    map *parsed; /* the files that those worlds share */
} job;

/* Adds and examines one process. The trace must outlive the job. */
void job_add_trace(job *the_job, const trace *traced);

/* Adds every process that has been recorded so far, and the programs that could not be. */
void job_add_recording(job *the_job, recording *recorded, ledger *book, unseen_search *search,
                       const stalls *stuck);

/* Sets the outcome, status and signal from what waitpid gave. */
void job_set_end(job *the_job, int wait_status);

/* Returns the signal that ended the job, or 0. A launcher or a shell passes one on as a status. */
int job_fatal_signal(const job *the_job);

/* Whether that signal is one that a program brings upon itself. */
bool job_has_crashed(const job *the_job);

/* Whether the job is known to have gone wrong. */
static inline bool job_has_failed(const job *the_job)
{
    return the_job->outcome == JOB_FAILED || the_job->signal;
}

/* Fails if memory or descriptors ran out, or if a file changed as it was read. */
mcaload_status job_status(const job *the_job, mcaload_error *error);

#endif
