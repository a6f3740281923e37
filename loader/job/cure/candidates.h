/* Lists the changes that may cure a job, from what it did. */
#ifndef JOB_CURE_CANDIDATES_H
#define JOB_CURE_CANDIDATES_H

#include "job/cure/change.h"

typedef struct cure_candidate {
    cure_changes changes;
    /* The error that ended the job, if the candidate answers that; else NULL. A run that gets past
     * it is worth examining, even if it fails. */
    const rule_finding *fatal;
} cure_candidate;

typedef VEC(cure_candidate) cure_candidates;

/* Returns the candidates, likeliest first, and those that take nothing away before those that do.
 * The findings must have their words. A candidate may occur twice. */
cure_candidates candidates_list(const job *the_job, const weighed_list *findings);

#endif
