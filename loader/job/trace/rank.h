/* The rank of a process, from its environment. */
#ifndef JOB_TRACE_RANK_H
#define JOB_TRACE_RANK_H

#include "job/trace/trace.h"

/* The rank that the innermost launcher gave, as far as the environment shows, or -1. */
long trace_rank(const string_vec *environment);

#endif
