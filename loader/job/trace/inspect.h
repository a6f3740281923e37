/* The trace of a process as it is now, or as it was when it dumped core. Whatever the result, call
 * remote_close() on `other` once the trace is no longer needed. */
#ifndef JOB_TRACE_INSPECT_H
#define JOB_TRACE_INSPECT_H

#include "base/error.h"
#include "job/trace/trace.h"

/* The process is neither stopped nor traced. */
mcaload_status inspect_pid(arena *memory, long pid, remote *other, trace *seen,
                           mcaload_error *error);

/* Whether the process that inspect_pid() opened still runs the same program. */
bool inspect_is_alive(const remote *other);

mcaload_status inspect_core(arena *memory, const char *path, remote *other, trace *seen,
                            mcaload_error *error);

#endif
