/* Judges the side effects of a loaded file, and of the libraries that were opened for it: the files
 * that they open by themselves, and their changes to the C library's text. Any thread may call. */
#ifndef ISOLATE_MONITOR_H
#define ISOLATE_MONITOR_H

#include "isolate/policy.h"
#include "isolate/registry.h"

typedef struct monitor_span {
    load_entry *entry;
    const isolate_policy *policy;
    process_snapshot before;
    const char *step; /* names what ran */
    bool is_first;    /* the span is the loading itself */
    /* Nothing else ran on this thread. So a refusal stands for good, and a hook that the file took
     * is given back. */
    bool certain;
} monitor_span;

/* A monitor must not move. */
typedef struct monitor {
    arena memory;
    monitor_span span; /* has no entry if there is nothing to watch */
} monitor;

/* Returns what a file with this scope may do. Most small components can do nothing, and are then
 * not watched. */
file_effects monitor_effects_of(const ldso_scope *scope);

/* Call before the file's code runs, and monitor_end() after it. `entry` may be NULL. */
void monitor_begin(monitor *state, load_entry *entry, const isolate_policy *policy);

/* Judges what the file has done; `step` names what ran. A refusal is in `error` and stands for
 * good, and a hook that the file took is then given back. */
isolate_result monitor_end(monitor *state, const char *step, mcaload_error *error);

/* Judges all that has happened since the file was loaded, or since this call last passed it, as the
 * file's doing. That may be unjust, so a refusal has no further effect. */
isolate_result monitor_catch_up(load_entry *entry, const isolate_policy *policy,
                                mcaload_error *error);

#endif
