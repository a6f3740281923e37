/* Which plugins the host's own settings, and the command line, leave out. */
#ifndef HOSTS_LISTS_H
#define HOSTS_LISTS_H

#include "hosts/target.h"

/* The lists of frameworks. This comes first, so that what they exclude is never opened. */
mcaload_status check_apply_lists(check_target *target, mcaload_error *error);

/* Compares them with the components that exist, in files or in the host that was started. */
mcaload_status check_review_lists(check_target *target, mcaload_error *error);

#endif
