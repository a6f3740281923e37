/* Where a report goes: a standard stream, or the file of --output, which is replaced whole. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/text.h"
#include "cli/command.h"
#include "cli/output_claim.h"
#include "report/report.h"

typedef struct output {
    arena *memory;
    const cli_options *options;
    int stream; /* a descriptor that was open, or a device; -1 for a file */
    const char *path;
    output_claim claim; /* for the file of --run; else its `name` is NULL */
} output;

/* These return false after they have printed what is wrong. */

/* Finds out, before any work is done, whether the report and the baseline could be written, with
 * nothing lost. It creates no file. `standard` is for a report with no --output. */
bool output_prepare(arena *memory, const cli_options *options, int standard, output *place);

/* For --run, before the command runs: from now on, a report that appears under this name is another
 * process's, and stays. */
void output_expect(output *place, long pid, const origin *own);

/* Renders the report in the chosen format and writes it in one piece, so that ranks do not
 * interleave. `pid` and `rank` are for %p and %r; a rank of -1 counts as 0. */
bool output_report(output *place, long pid, long rank, report *shown);

/* The rank that a launcher gave mcaload itself, or -1. */
long output_own_rank(arena *memory);

#endif
