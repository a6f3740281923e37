/* Parses the command line into an action and its options. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/command.h"

/* Returns the action to run, or NULL after printing a usage error. */
cli_action *options_parse(arena *memory, int count, char *const *words, cli_options *options);

#endif
