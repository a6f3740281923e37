/* Keeps what a command writes from taking the place of something that it needs. */
#ifndef CLI_OUTPUT_GUARD_H
#define CLI_OUTPUT_GUARD_H

#include "cli/command.h"

/* These give false after they have printed what would be lost. */

/* `report` is the file of --output, or NULL. */
bool guard_distinct(arena *memory, const cli_options *options, const char *report);

/* Whether a report may replace what is at `path`. */
bool guard_report(arena *memory, const cli_options *options, const char *path);

#endif
