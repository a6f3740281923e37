/* Finds the processes of a running job that are stuck inside ld.so. A recording cannot show that,
 * since no hook marks the return of a dlopen, so their memory is sampled from time to time. */
#ifndef JOB_TRACE_STALLS_H
#define JOB_TRACE_STALLS_H

#include "base/procfs.h"
#include "job/trace/trace.h"

/* Start with zeros, and end with stalls_free(). */
typedef struct stalls {
    arena memory;
    VEC(struct stall) busy; /* the processes that were in a call of ld.so at the last sample */
} stalls;

/* Takes a sample. Returns whether some process is stuck. */
bool stalls_sample(stalls *watched, const procfs_numbers *processes);

/* If the recorded process was stuck at the last sample, copies that state to its trace. */
void stalls_mark(const stalls *watched, trace *recorded);

void stalls_free(stalls *watched);

#endif
