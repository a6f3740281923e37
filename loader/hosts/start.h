/* Models the process as it is before any plugin: the program, preloads and host's libraries. */
#ifndef HOSTS_START_H
#define HOSTS_START_H

#include "hosts/target.h"

/* Takes the arch from the program, a host, a plugin if `follow_files`, or else this machine. */
void start_choose_arch(check_target *target, bool follow_files);

/* Starts the request's hosts and the `deduced` ones. `entries` are the plugins to be opened. */
mcaload_status start_host(check_target *target, const target_entries *entries,
                          const string_vec *deduced, mcaload_error *error);

/* Models a part that is a program. Its start counts as the process's one plugin. */
mcaload_status start_program_alone(check_target *target, mcaload_error *error);

/* Returns the libraries that the request preloads. */
string_vec start_list_preloads(const check_target *target);

#endif
