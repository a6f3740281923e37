/* This process's slice of the job's record. No descriptor stays open between calls. */
#ifndef AUDIT_WATCH_LOG_H
#define AUDIT_WATCH_LOG_H

#include "audit/watch/wire.h"

#include <stdbool.h>
#include <stddef.h>

/* What fork leaves zeroed in the child, which so learns that it is one with no system call. */
typedef struct log_process {
    _Atomic bool owns_slice;
    _Atomic bool slots_lock;
} log_process;

extern log_process *this_process; /* set by log_open() */

/* `address` is the value of WATCH_VARIABLE. NULL if it leads to no record, or if the job has
 * confined this process, which might then be killed for opening the record. */
bool log_open(const char *address);

/* Sets room aside for that many bytes of later events, and gives a forked child a slice of its own.
 * For use during a load. True if the child has got its slice just now. */
bool log_reserve(size_t bytes);

/* Records nothing more in this process and its later forks, and says why. */
void log_give_up(watch_gap cause);

/* The rest makes no system call, and is safe in any thread and in a signal handler. */

/* A zeroed event; NULL if there is no room, and in a fork that has no slice yet. */
watch_event *log_begin(uint64_t object, size_t size);
void log_finish(watch_event *event, watch_kind kind);

/* An event of `size` bytes, followed by the strings. */
watch_event *log_begin_text(uint64_t object, size_t size, const char *first, const char *second);

/* These two work in any fork. */
void log_call(uint64_t referrer, uint64_t definer, uint64_t symbol, uint64_t value);
void log_exit(void);

#endif
