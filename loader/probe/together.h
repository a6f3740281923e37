/* Probes plugins in one process, and narrows a crash down to the few plugins that cause it. */
#ifndef PROBE_TOGETHER_H
#define PROBE_TOGETHER_H

#include "probe/setup.h"

/* Loads the files, each of which loads alone, in their order and in the reverse. A plugin that dies
 * gets its probe's `clash` and is left out of the next try. The list is used up. */
mcaload_status probe_together(const probe_setup *setup, probe_files *files, mcaload_error *error);

#endif
