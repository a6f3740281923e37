/* Puts the result of a search into a report. */
#ifndef JOB_CURE_VERDICT_H
#define JOB_CURE_VERDICT_H

#include "job/cure/search.h"
#include "report/report.h"

/* `first` is the job of the first run. `pins_path` is where the cure has been written, or NULL, and
 * `settings` then apply it. */
report_cure verdict_describe(const cure_search *search, const job *first, const char *pins_path,
                             const char *settings);

#endif
