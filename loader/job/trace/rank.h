/* Finds the rank of a process in its environment. Launchers run inside one another, and each leaves
 * the outer one's variables in place. */
#ifndef JOB_TRACE_RANK_H
#define JOB_TRACE_RANK_H

#include "job/trace/trace.h"

/* Returns the rank that the innermost launcher gave, as far as the environment shows, or -1. */
long trace_rank(const string_vec *environment);

/* Returns how many ranks were started with that one, or 0 if the environment does not say. */
long trace_rank_count(const string_vec *environment, long rank);

#endif
