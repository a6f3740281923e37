/* Makes the report of --run, --pid and --core. */
#ifndef JOB_SUMMARY_H
#define JOB_SUMMARY_H

#include "job/weigh.h"
#include "report/build/review.h"
#include "report/report.h"

/* `action` is "run", "pid" or "core", and `operand` the command's name or the core file. Sets
 * `findings` to all that there are, for a baseline. Test job_status() afterwards. */
report job_summarise(job *the_job, const weighed_list *list, const char *action,
                     const char *operand, review_style style, rule_findings *findings);

/* Returns how a command ended, as in "exited with status 1". */
const char *job_ending_words(const job *the_job);

#endif
