/* The process as it is before any plugin: the program, its preloads and the host's libraries. */
#ifndef CHECK_HOST_H
#define CHECK_HOST_H

#include "check/target.h"

void check_choose_machine(check_target *target, const check_entries *entries, bool follow_files);
mcaload_status check_start_host(check_target *target, const check_entries *entries,
                                mcaload_error *error);

#endif
