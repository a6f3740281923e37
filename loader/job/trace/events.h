/* Turns the recorder's events into a trace. */
#ifndef JOB_TRACE_EVENTS_H
#define JOB_TRACE_EVENTS_H

#include "job/trace/trace.h"

/* `parts` are runs of events in order, aligned for any type; the trace points into them. NULL if
 * they tell of no program. Events that make no sense are passed over. `gap` says why they end
 * before the process did, if they do. */
trace *events_trace(arena *memory, long pid, const elf_span *parts, size_t part_count,
                    watch_gap gap);

#endif
