/* What the actions that judge have in common: --check, --run, --cure, --pid and --core. That is
 * where the report goes, and the options for baselines and pins. */
#ifndef CLI_JUDGING_H
#define CLI_JUDGING_H

#include "cli/output.h"

#include "job/record/gather.h"
#include "pins/proof.h"
#include "report/build/review.h"

typedef struct judging {
    arena *memory;
    const cli_options *options;
    baseline accepted;
    ldso_pins *pins; /* of --pins, or NULL */
    output place;
    output record_place; /* unset without --record */
    bool job_failed;
} judging;

/* Reads --baseline and --pins, and tests every file that is to be written. `runs_job` is for --run.
 * Returns false after printing what is wrong. */
bool judging_begin(arena *memory, const cli_options *options, bool runs_job, judging *action);

review_style judging_style(const judging *action);

/* Returns a job with no process yet. */
job judging_new_job(const judging *action);

/* Adds the stale pins of what `proof` is about to the report. */
void judging_add_stale_pins(report *shown, const pins_proof *proof);

/* Returns who a record of --check or --run is of: mcaload itself. */
gather_subject judging_subject(const judging *action);

/* Returns the shell command that applies a pins file. */
const char *judging_pin_settings(arena *memory, const char *path);

/* After the report: writes the pins and the baseline if they were asked for,
 * and returns the exit status. `proof` has what was judged. */
exit_status judging_end(judging *action, pins_proof proof, const rule_findings *findings,
                        bool failed);

#endif
