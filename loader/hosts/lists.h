/* Applies each framework's list, as the host's settings or the command line give it. */
#ifndef HOSTS_LISTS_H
#define HOSTS_LISTS_H

#include "hosts/target.h"

/* Marks the plugins that the lists exclude. Call it first, so that those are never opened. */
mcaload_status lists_apply(check_target *target, mcaload_error *error);

/* Checks the lists' names against the components that exist, as files or in the started host. */
mcaload_status lists_check_names(check_target *target, mcaload_error *error);

#endif
