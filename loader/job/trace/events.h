/* Turns the recorder's events into a trace. */
#ifndef JOB_TRACE_EVENTS_H
#define JOB_TRACE_EVENTS_H

#include "job/trace/trace.h"

/* Returns the trace, or NULL if the events name no program. `parts` are runs of events in order,
 * aligned for any type, and the trace points into them. Events that make no sense are skipped.
 * `gap` says why the events end before the process did, if they do. */
trace *events_trace(arena *memory, long pid, const elf_span *parts, size_t part_count,
                    watch_gap gap);

#endif
