/* Adds a job's findings to a report: in words, and each once however many processes have it. */
#ifndef JOB_DIAGNOSIS_H
#define JOB_DIAGNOSIS_H

#include "job/weigh.h"
#include "report/build/builder.h"

/* Returns every finding, even those that the baseline accepts and those that are repeated. */
rule_findings diagnosis_add_findings(job *the_job, const weighed_list *list,
                                     report_builder *builder);

/* Returns how to leave a plugin out by its host's own lists, or NULL if no such list is known. */
const char *diagnosis_exclusion(const job_group *group, const ldso_object *plugin);

/* Returns whether the dlopen is known to have returned. RTLD_GLOBAL takes effect after the
 * constructors, so its absence shows only then. */
bool diagnosis_has_returned(const job *the_job, const trace *traced, const trace_step *load);

#endif
