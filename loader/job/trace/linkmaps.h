/* Reads ld.so's lists of objects out of another process's memory. */
#ifndef JOB_TRACE_LINKMAPS_H
#define JOB_TRACE_LINKMAPS_H

#include "job/trace/trace.h"

typedef enum linkmaps_result {
    LINKMAPS_READ,
    LINKMAPS_STATIC, /* the program has no ld.so */
    LINKMAPS_ABSENT, /* the lists are not where glibc keeps them, or not in the core */
    LINKMAPS_BROKEN  /* a list loops, or leads nowhere */
} linkmaps_result;

/* Fills in the objects and steps from `traced->remote`. Only the present state can be read, so the
 * steps have no closes, no failures and no openers. With `only_if_busy`, there are none unless the
 * trace has an `activity`. */
linkmaps_result linkmaps_read(arena *memory, trace *traced, bool only_if_busy);

#endif
