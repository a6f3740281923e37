/* Where a report or a record goes: a stream, or a file, which is replaced whole. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/output_claim.h"
#include "cli/output_guard.h"
#include "report/report.h"

typedef struct output {
    arena *memory;
    const cli_options *options;
    const output_kind *kind;
    const char *pattern;         /* the option's value, or NULL */
    const struct output *report; /* of a record: where the report goes */
    int stream;                  /* a descriptor that was open, or a device; -1 for a file */
    const char *path;
    long pid, rank;        /* for %p and %r, at first mcaload's own; a rank of -1 counts as 0 */
    output_claim claim;    /* its `name` is NULL except for the file of --run */
    const char *last_keys; /* of the errors and warnings of what was written before, or NULL */
} output;

/* Tests, before any work is done, that the report could be written with nothing lost, and creates
 * no file. Returns false after printing what is wrong. */
bool output_prepare(arena *memory, const cli_options *options, bool runs_job, output *place);

/* Does the same for --record. The report's place must not move. */
bool output_prepare_record(const output *report_place, bool runs_job, output *place);

/* Notes the pid of the command of --run before it executes. From now on, a file that appears under
 * the report's name is another process's, and stays. */
void output_expect(output *place, long pid);

/* Renders the report and writes it in one piece, so that ranks do not interleave. Returns false
 * after printing what is wrong. */
bool output_report(output *place, report shown);

/* Writes a record. A stream takes only the first. Returns false after printing what is wrong. */
bool output_record(output *place, const text *content);

#endif
