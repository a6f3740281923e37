/* Decides which of a part's files are plugins. */
#ifndef CHECK_DISCOVER_H
#define CHECK_DISCOVER_H

#include "hosts/target.h"

/* Lists the target's plugins by their file names, without opening any. */
mcaload_status discover_plugins(check_target *target, mcaload_error *error);

/* Drops the files that are no plugins after all: another name of one, a linker script, a file
 * without the entry that the preset requires, and a library that the host has loaded already. */
void discover_drop_non_plugins(check_target *target);

/* Lists as providers the plugins below or a level up that define names which nothing else does. */
void discover_providers(check_target *target);

#endif
