/* From the paths that were given to a preset and a list of plugins. */
#ifndef CHECK_DISCOVER_H
#define CHECK_DISCOVER_H

#include "check/target.h"

mcaload_status check_list_paths(check_target *target, check_entries *entries, mcaload_error *error);

/* Also settles the mode and the host's habits. */
mcaload_status check_choose_preset(check_target *target, const check_entries *entries,
                                   mcaload_error *error);
mcaload_status check_gather_plugins(check_target *target, const check_entries *entries,
                                    mcaload_error *error);

#endif
