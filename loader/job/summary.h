/* Makes the report of --run, --pid and --core. */
#ifndef JOB_SUMMARY_H
#define JOB_SUMMARY_H

#include "job/job.h"
#include "report/build/review.h"
#include "report/report.h"

typedef struct job_subject {
    const char *action;  /* "run", "pid" or "core" */
    const char *operand; /* the command's name, or the core file */
    int signal;          /* that ended the command; else 0 */
} job_subject;

/* Sets `every` to all the findings, for a baseline. Test job_status() afterwards. */
report job_summarise(job *whole, job_subject subject, review_style style, rule_findings *every);

#endif
