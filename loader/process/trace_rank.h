/* The rank of a process, from its environment. */
#ifndef PROCESS_TRACE_RANK_H
#define PROCESS_TRACE_RANK_H

#include "process/trace.h"

/* The rank that the innermost launcher gave, as far as the environment shows, or -1. */
long trace_rank(const string_vec *environment);

#endif
