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
    bool has_locks;      /* that last as long as a mapping, which an emulated kernel may not give */
    bool overflowed;     /* some processes found no room; set by recording_claimed() */
} recording;

/* One program that one process ran. A child that is forked counts once it loads or unloads. */
typedef struct recording_entry {
    uint64_t first, last; /* the offsets of its own slices */
    long pid;
} recording_entry;

typedef struct recording_listing {
    VEC(recording_entry) entries; /* in the order in which they started */
    VEC(struct listed_slice *) slices;
} recording_listing;

mcaload_status recording_create(arena *memory, recording *recorded, mcaload_error *error);
void recording_close(const recording *recorded);

/* Returns how much of the recording has been handed out, freed or not. */
uint64_t recording_claimed(recording *recorded);

/* Lists the entries that are not folded. The job may still be running. */
recording_listing recording_list(arena *memory, recording *recorded);

/* Lists only those that nothing can write to any more, and that are not settled yet. */
recording_listing recording_list_ended(arena *memory, recording *recorded);

/* Keeps or folds the ended entry that has this first slice. Returns false if it stays as it was. */
bool recording_settle(const recording *recorded, uint64_t first, watch_fate fate);

/* Frees the listed slices of folded entries, unless another entry continues them. */
void recording_free_folded(const recording *recorded, const recording_listing *listing);

/* Returns the entry's trace, or NULL if the program never got as far as loading. Any process of the
 * job can write to the recording, so nothing in it is trusted. */
trace *recording_trace(arena *memory, const recording *recorded, const recording_entry *entry);

/* Returns a number that changes whenever a process records something. */
uint64_t recording_progress(recording *recorded);

#endif
