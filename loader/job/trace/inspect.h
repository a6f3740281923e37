/* Makes the trace of a running process or of a core file. Whatever the result, call
 * remote_close() on `inspected` once the trace is no longer needed. */
#ifndef JOB_TRACE_INSPECT_H
#define JOB_TRACE_INSPECT_H

#include "base/error.h"
#include "job/trace/trace.h"

enum {
    INSPECT_STALL_MS = 250 /* ld.so is taken to be stuck once its state has stood still so long */
};

/* Reads the process without stopping it or attaching to it. */
mcaload_status inspect_pid(arena *memory, long pid, remote *inspected, trace *traced,
                           mcaload_error *error);

/* Returns a trace with no `remote`. It has an `activity` and objects only if ld.so is in a call in
 * that process, and is quick to make otherwise. */
trace inspect_activity(arena *memory, long pid);

/* Returns whether the process that inspect_pid() opened still runs the same program. */
bool inspect_is_alive(const remote *inspected);

mcaload_status inspect_core(arena *memory, const char *path, remote *inspected, trace *traced,
                            mcaload_error *error);

#endif
