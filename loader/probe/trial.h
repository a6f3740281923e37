/* One child of --probe, as the command sees it. */
#ifndef PROBE_TRIAL_H
#define PROBE_TRIAL_H

#include "probe/setup.h"

typedef struct probe_trial {
    /* One for each file. The child got past all of them, or else ended at `last`: then that one
     * tells how, and the others are incomplete. */
    process_probe *seen;
    size_t last;
    bool ended_early;
    bool no_host; /* every other trial would be skipped for the same reason */
} probe_trial;

static inline bool probe_is_fatal(const process_probe *probe)
{
    return probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG;
}

/* Loads the files, of which there is at least one. It fails only if no child can work here. */
mcaload_status probe_trial_run(const probe_setup *setup, const probe_files *files, bool lazy,
                               probe_trial *trial, mcaload_error *error);

#endif
