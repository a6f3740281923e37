/* The record of a job, from the side of `mcaload --run`; audit/watch/wire.h gives its format. It
 * lives in memory, so it needs no disk and leaves nothing behind. */
#ifndef JOB_TRACE_RECORDING_H
#define JOB_TRACE_RECORDING_H

#include "base/error.h"
#include "job/trace/trace.h"

typedef struct record {
    int descriptor;
    const char *address; /* for WATCH_VARIABLE */
    bool overflowed;     /* some processes found no room; set by recording_list() */
} record;

/* One program that one process ran. A child that is forked counts once it loads or unloads. */
typedef struct recording_entry {
    uint64_t offset; /* of its last slice */
    long pid;
} recording_entry;

typedef VEC(recording_entry) recording_entries;

mcaload_status recording_create(arena *memory, record *job, mcaload_error *error);
void recording_close(record *job);

/* In the order in which they started. The job may still be running. */
recording_entries recording_list(arena *memory, record *job);

/* NULL if the program never got as far as loading. Any process of the job can write to the record,
 * so nothing in it is trusted. */
trace *recording_trace(arena *memory, const record *job, const recording_entry *entry);

#endif
