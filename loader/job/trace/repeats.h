/* Finds the rounds of a process that opens and closes the same libraries again and again. Each
 * would be modelled and judged anew, with the same result.
 *
 * A round runs from one dlopen to a later one that finds the very same objects loaded and global.
 * It is a repeat if an earlier round from that state had the same events, at whatever addresses. */
#ifndef JOB_TRACE_REPEATS_H
#define JOB_TRACE_REPEATS_H

#include "base/arena.h"

#include <stdint.h>

typedef struct repeat {
    uint64_t start, end; /* offsets in the recording */
} repeat;

typedef VEC(repeat) repeats;

/* Returns, in order, the repeats among the events between two offsets. The last two are left out,
 * since rules look at what a process did just before its end. */
repeats repeats_find(arena *scratch, int descriptor, uint64_t start, uint64_t end);

#endif
