/* Makes the report of --compare from the records that were counted. */
#ifndef JOB_COMPARE_COMPARISON_H
#define JOB_COMPARE_COMPARISON_H

#include "job/compare/tally.h"

typedef struct comparison_style {
    bool strict;
    bool is_whole; /* a directory was given, so even a single record should have its job's other
                      ranks beside it */
} comparison_style;

/* There must be a record. The report points into the tally's. */
report comparison_report(tally *counts, comparison_style style);

#endif
