/* The process as it is before any plugin: the program, its preloads and the host's libraries. */
#ifndef HOSTS_START_H
#define HOSTS_START_H

#include "hosts/target.h"

void check_choose_arch(check_target *target, bool follow_files);

/* `entries` are the plugins that will be opened; `deduced` are hosts besides the request's. */
mcaload_status check_start_host(check_target *target, const check_entries *entries,
                                const string_vec *deduced, mcaload_error *error);

/* Takes the mode and flags from the host's code, unless the request or the preset gives the mode.
 */
void check_read_flags(check_target *target);

/* For a part that is a program: its start is the process's one plugin. */
mcaload_status check_start_alone(check_target *target, mcaload_error *error);

#endif
