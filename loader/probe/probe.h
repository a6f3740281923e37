/* The work of --probe: runs the plugins' constructors and destructors in child processes. */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include "check/targets.h"

/* Loads the plugins in children, alone and together, and fills in each one's `probe`. The children
 * also get `variables`, each NAME=VALUE. */
mcaload_status probe_plugins(check_target *target, double timeout, const string_vec *variables,
                             mcaload_error *error);

/* Returns whether any of the plugin's code was run. */
static inline bool probe_was_tried(const process_plugin *plugin)
{
    return plugin->probe.end != PROBE_NOT_RUN && plugin->probe.end != PROBE_SKIPPED;
}

/* Call after probe_plugins(). Fails, with the reason, if there was something to judge and nothing
 * was probed. */
mcaload_status probe_status(const check_targets *checked, mcaload_error *error);

#endif
