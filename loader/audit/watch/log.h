/* Writes this process's slice of the recording. No descriptor stays open between calls. */
#ifndef AUDIT_WATCH_LOG_H
#define AUDIT_WATCH_LOG_H

#include "audit/watch/wire.h"

#include <stdbool.h>
#include <stddef.h>

/* State that fork zeroes in the child, which so learns with no system call that it is a fork. */
typedef struct log_process {
    _Atomic bool owns_slice;
    _Atomic bool snapshot_lock; /* keeps dlclose from unmapping what another thread is reading */
} log_process;

extern log_process *this_process; /* set by log_open() */
extern watch_home log_home;       /* likewise */

/* Claims the first slice, given the value of WATCH_VARIABLE. Returns false if that leads to no
 * recording, or if the job has confined this process, which might be killed for opening it. */
bool log_open(const char *address);

/* Sets room aside for that many bytes of later events, and gives a forked child a slice of its own.
 * Call it only during a load. Returns true if the child has got its slice just now. */
bool log_reserve(size_t bytes);

/* Records nothing more in this process and its later forks, and says why. */
void log_give_up(watch_gap cause);

/* The functions below make no system call, and are safe in any thread and in a signal handler. */

/* Appends a zeroed event. Returns NULL if there is no room, and in a fork with no slice yet. */
watch_event *log_begin(uint64_t object, size_t size);

/* Marks an event as complete, by giving it its kind. Accepts NULL. */
void log_finish(watch_event *event, watch_kind kind);

/* Appends an event of `size` bytes followed by the two strings, or returns NULL. */
watch_event *log_begin_text(uint64_t object, size_t size, const char *first, const char *second);

void log_close(uint64_t object, watch_kind kind); /* WATCH_CLOSE or WATCH_ABANDON */

/* Unlike log_begin(), log_call() also records in a fork that has no slice. */
void log_call(uint64_t referrer, uint64_t definer, uint64_t symbol, uint64_t value);
void log_exit(void);
void log_shed(void);

#endif
