/* A job's findings as one report: in words, and each once however many processes have it. */
#ifndef JOB_DIAGNOSIS_H
#define JOB_DIAGNOSIS_H

#include "job/job.h"
#include "report/report.h"

typedef struct diagnosis {
    report shown;
    rule_findings all; /* with those that the baseline accepts, and those that are repeated */
} diagnosis;

/* Test job_status() afterwards. */
diagnosis diagnosis_make(job *whole, report_style style);

#endif
