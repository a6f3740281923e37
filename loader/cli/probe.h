/* --probe, in the command. */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "check/target.h"

/* Loads each plugin in a child and fills in its `probe`. */
mcaload_status probe_plugins(check_target *target, double timeout, mcaload_error *error);

#endif
