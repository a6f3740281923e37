/* Keeps what a command writes from taking the place of something that it needs. */
#ifndef CLI_OUTPUT_GUARD_H
#define CLI_OUTPUT_GUARD_H

#include "cli/command.h"

/* What a file is written for. */
typedef struct output_kind {
    const char *option, *noun;
    bool is_record;
} output_kind;

/* Returns false, after printing why, if two of the files to be written are one. The paths are
 * those of --output and --record, or NULL. */
bool guard_distinct(arena *memory, const cli_options *options, const char *report_path,
                    const char *record_path);

/* Returns false, after printing why, if the file at `path` is one that no file of that kind may
 * replace. */
bool guard_report(arena *memory, const cli_options *options, const output_kind *kind,
                  const char *path);

#endif
