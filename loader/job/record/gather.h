/* Makes the record of a job or of a check. */
#ifndef JOB_RECORD_GATHER_H
#define JOB_RECORD_GATHER_H

#include "check/targets.h"
#include "job/job.h"
#include "job/record/record.h"

/* Who the record is of. */
typedef struct gather_subject {
    string_vec environment; /* of the process that a launcher started; else mcaload's own */
    const char *host;       /* NULL if it ran on a machine that is not known */
    long rank;
} gather_subject;

/* The job must have been made with `keeps_bindings`, and `shown` from it. */
record gather_job(const job *the_job, const report *shown, const gather_subject *subject);

record gather_check(const check_targets *checked, const report *shown,
                    const gather_subject *subject);

#endif
