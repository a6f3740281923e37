/* The search of --cure: it runs a failing command under candidate changes, narrows the first that
 * works, and confirms it. */
#ifndef JOB_CURE_SEARCH_H
#define JOB_CURE_SEARCH_H

#include "job/cure/attempt.h"
#include "job/cure/change.h"

typedef enum cure_verdict {
    CURE_NOT_NEEDED,
    CURE_FOUND,
    CURE_FLAKY, /* equal runs ended differently */
    CURE_NONE   /* of the candidates that were tried */
} cure_verdict;

/* Set the first group of members and zero the rest. `setup` has been opened. */
typedef struct cure_search {
    attempt_setup *setup;
    size_t most_runs;
    const ldso_pins *earlier; /* that every run has; may be NULL */
    job blank;                /* what each watched run starts from */

    cure_verdict verdict;
    cure_changes changes; /* the cure, or in a flaky job the last that seemed to be one */
    string_vec lost;      /* the names of files that loaded without the cure, and fail to with it */
    size_t narrowed_from; /* changes */
    bool is_smallest;     /* the runs sufficed to narrow it */
    size_t runs, timeouts, tried, untried;
    size_t plain_runs, plain_successes, changed_runs,
        changed_successes; /* the latter with `changes` */
} cure_search;

/* Makes the first run, and sets `first` to its job. */
mcaload_status search_begin(cure_search *search, job *first, mcaload_error *error);

/* Makes the other runs, and sets the verdict. `findings` are those of `first`, and have their
 * words. */
mcaload_status search_finish(cure_search *search, const job *first, const weighed_list *findings,
                             mcaload_error *error);

#endif
