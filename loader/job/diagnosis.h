/* Adds a job's findings to a report: in words, and each once however many processes have it. */
#ifndef JOB_DIAGNOSIS_H
#define JOB_DIAGNOSIS_H

#include "job/job.h"
#include "report/build/builder.h"

/* Returns every finding, with those that the baseline accepts and those that are repeated. Test
 * job_status() afterwards. */
rule_findings diagnosis_add_findings(job *whole, report_builder *builder);

#endif
