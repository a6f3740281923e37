/* Decides how much a load that failed has to do with a job's end. What a process or a job survived
 * is not its cause. */
#ifndef JOB_FAILED_LOADS_H
#define JOB_FAILED_LOADS_H

#include "job/job.h"

typedef struct failed_load_weight {
    mcaload_severity most;
    bool at_end; /* nothing shows that the job went on */
} failed_load_weight;

/* `found` is a finding of `group` about a load that failed. `misbound` says that the job has an
 * error about a binding. */
failed_load_weight failed_load_weigh(const job *the_job, const job_group *group,
                                     const examine_finding *found, bool misbound);

#endif
