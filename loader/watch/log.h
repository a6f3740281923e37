/* This process's slice of the job's record. No descriptor stays open between calls. */
#ifndef WATCH_LOG_H
#define WATCH_LOG_H

#include "watch/record.h"

#include <stdbool.h>
#include <stddef.h>

/* `address` is the value of WATCH_VARIABLE. False if it leads to no record. */
bool log_open(const char *address);

/* Sets room aside for that many bytes of later events, and gives a forked child a slice of its own.
 * Until then a child adds to its parent's, whose objects it shares. Only one thread may call, and
 * only where ld.so itself opens files. */
void log_reserve(size_t bytes);

/* A zeroed event, or NULL if there is no room. Safe in any thread and in a signal handler. */
watch_event *log_begin(uint64_t object, size_t size);
void log_finish(watch_event *event, watch_kind kind);

/* An event of `size` bytes, followed by the strings. */
watch_event *log_begin_text(uint64_t object, size_t size, const char *first, const char *second);

#endif
