/* Creates and reads the recording of a job; audit/watch/wire.h gives its format. A recording lives
 * in memory, so it needs no disk and leaves nothing behind. */
#ifndef JOB_TRACE_RECORDING_H
#define JOB_TRACE_RECORDING_H

#include "base/error.h"
#include "job/trace/trace.h"

typedef struct recording {
    int descriptor;
    const char *name;
    const char *address; /* for WATCH_VARIABLE */
    bool overflowed;     /* some processes found no room; set by recording_list() */
} recording;

/* One program that one process ran. A child that is forked counts once it loads or unloads. */
typedef struct recording_entry {
    uint64_t offset; /* of its last slice */
    long pid;
} recording_entry;

typedef VEC(recording_entry) recording_entries;

mcaload_status recording_create(arena *memory, recording *recorded, mcaload_error *error);
void recording_close(const recording *recorded);

/* Lists the entries in the order in which they started. The job may still be running. */
recording_entries recording_list(arena *memory, recording *recorded);

/* Returns the entry's trace, or NULL if the program never got as far as loading. Any process of the
 * job can write to the recording, so nothing in it is trusted. */
trace *recording_trace(arena *memory, const recording *recorded, const recording_entry *entry);

/* Returns a number that changes whenever a process records something. */
uint64_t recording_progress(recording *recorded);

#endif
