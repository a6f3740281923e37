/* The processes of a job, with what the rules found in them. Processes that did the same are one
 * group, which is examined once. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/examine.h"
#include "job/trace/recording.h"
#include "job/trace/unseen.h"
#include "model/ranks.h"

typedef struct job_group {
    const trace *trace; /* of the first process */
    examination *examined;
    VEC(long) pids;
    rank_set ranks;
} job_group;

enum {
    JOB_KILLED = 128 /* plus a signal, in a status */
};

typedef enum job_outcome {
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED
} job_outcome;

/* Set the first group of members and zero the rest. */
typedef struct job {
    arena *memory;
    machine machine;
    struct ldso_pins *pins; /* to judge it as if it had them; may be NULL */
    why_search why;
    job_outcome outcome;
    int status; /* as a shell gives it */
    int signal; /* that ended the command, or the process of a core file; else 0 */

    VEC(job_group *) groups;
    size_t process_count;
    rank_set ranks;
    examine_findings findings; /* about the job as a whole */
    VEC(ldso_world *) worlds;
    map world_by_key;
} job;

/* Adds and examines one process. The trace must outlive the job. */
void job_add_trace(job *the_job, const trace *traced);

/* Adds every process that has been recorded so far, and the programs that could not be. */
void job_add_recording(job *the_job, recording *recorded, unseen_search *search);

/* Fails if memory or descriptors ran out, or if a file changed as it was read. */
mcaload_status job_status(const job *the_job, mcaload_error *error);

#endif
