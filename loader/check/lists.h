/* Which plugins the host's own settings, and the command line, leave out. */
#ifndef CHECK_LISTS_H
#define CHECK_LISTS_H

#include "check/target.h"

mcaload_status check_apply_lists(check_target *target, mcaload_error *error);

#endif
