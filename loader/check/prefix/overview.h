/* Says in a few lines what was judged in a prefix, and what was not. */
#ifndef CHECK_PREFIX_OVERVIEW_H
#define CHECK_PREFIX_OVERVIEW_H

#include "check/prefix/prefix.h"
#include "report/report.h"

/* Adds the prefix to the report, with a heading, and names the packages in its findings. */
void overview_add(report *made, const prefix_check *check);

#endif
