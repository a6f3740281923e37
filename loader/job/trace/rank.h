/* Finds the rank of a process in its environment. Launchers run inside one another, and each leaves
 * the outer one's variables in place. */
#ifndef JOB_TRACE_RANK_H
#define JOB_TRACE_RANK_H

#include "job/trace/trace.h"

/* Returns the rank that the innermost launcher gave, as far as the environment shows, or -1. */
long trace_rank(const string_vec *environment);

#endif
