/* The actions that judge real processes: --run, --pid and --core. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/command.h"

/* cli_run() returns the command's own status, unless that is 0. */
cli_action cli_run, cli_pid, cli_core;

#endif
