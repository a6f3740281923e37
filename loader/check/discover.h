/* Which of a part's files are plugins. */
#ifndef CHECK_DISCOVER_H
#define CHECK_DISCOVER_H

#include "hosts/target.h"

/* By their names, without opening any. */
mcaload_status check_gather_plugins(check_target *target, mcaload_error *error);

/* Passes over what the files show to be none: another name of a plugin, a linker script, a library
 * with no entry that the preset requires, and one that the host has loaded already. */
void check_sift_plugins(check_target *target);

/* The plugins in subdirectories, or a level up, that define names which nothing else does. */
string_vec check_find_providers(check_target *target);

#endif
