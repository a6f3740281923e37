/* Runs one child of --probe, and works out from its messages and output what happened. */
#ifndef PROBE_TRIAL_H
#define PROBE_TRIAL_H

#include "probe/setup.h"

typedef struct probe_trial {
    /* One for each file. After an early end, the one at `last` says how; the rest are partial. */
    process_probe *results;
    size_t last;
    bool ended_early;
    bool no_host; /* every other trial would be skipped for the same reason */
} probe_trial;

static inline bool probe_is_fatal(const process_probe *probe)
{
    return probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG;
}

/* Loads the files, of which there is at least one, in a child. Fails only if no child can work on
 * this machine. */
mcaload_status probe_trial_run(const probe_setup *setup, const probe_files *files, bool lazy,
                               probe_trial *trial, mcaload_error *error);

#endif
