/* --run, --pid and --core. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/command.h"

/* The first also gives the command's own status, which is none of the three. */
cli_action cli_run, cli_pid, cli_core;

#endif
