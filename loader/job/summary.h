/* Makes the report of --run, --pid and --core. */
#ifndef JOB_SUMMARY_H
#define JOB_SUMMARY_H

#include "job/job.h"
#include "report/build/review.h"
#include "report/report.h"

/* `action` is "run", "pid" or "core", and `operand` the command's name or the core file. Sets
 * `findings` to all that there are, for a baseline. Test job_status() afterwards. */
report job_summarise(job *the_job, const char *action, const char *operand, review_style style,
                     rule_findings *findings);

#endif
