/* Runs the command once for --cure: under some pins or none, and watched or not. */
#ifndef JOB_CURE_ATTEMPT_H
#define JOB_CURE_ATTEMPT_H

#include "job/cure/input.h"
#include "job/job.h"

/* What all runs share. Set the first group of members, and call attempt_open(). */
typedef struct attempt_setup {
    arena *memory;
    const string_vec *command;
    double timeout;        /* in seconds, for each run */
    const char *directory; /* for the pins on trial, which other machines may have to read */
    const log_sink *log;

    replayed_input input;
    int interruption; /* the signal that told mcaload to end, or 0 */
} attempt_setup;

typedef struct attempt_result {
    bool succeeded, timed_out, removed_pins;
    const char *words;      /* "exited with status 1" */
    const char *last_lines; /* of its output */
    double seconds;
} attempt_result;

/* From here on, SIGINT, SIGTERM and SIGHUP only end the present run and make attempt_run() fail.
 * Call attempt_close() whatever the result. */
mcaload_status attempt_open(attempt_setup *setup, mcaload_error *error);
void attempt_close(const attempt_setup *setup);

/* `pins` is the text of a pins file, or NULL. Unless `watched` is NULL, the run is recorded and
 * added to that job, which has no processes yet. */
mcaload_status attempt_run(attempt_setup *setup, const text *pins, job *watched,
                           attempt_result *result, mcaload_error *error);

#endif
