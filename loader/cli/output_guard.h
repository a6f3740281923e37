/* Keeps what a command writes from taking the place of something that it needs. */
#ifndef CLI_OUTPUT_GUARD_H
#define CLI_OUTPUT_GUARD_H

#include "cli/command.h"

/* Returns false, after printing why, if two of the files to be written are one. `report` is the
 * file of --output, or NULL. */
bool guard_distinct(arena *memory, const cli_options *options, const char *report);

/* Returns false, after printing why, if the file at `path` is one that no report may replace. */
bool guard_report(arena *memory, const cli_options *options, const char *path);

#endif
