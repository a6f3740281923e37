/* The parts of mcaload --check. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "check/report.h"
#include "cli/cli.h"

#define PROBE_CHILD_FLAG "--probe-child"

typedef enum probe_stage {
    STAGE_HOST,
    STAGE_OPEN,
    STAGE_CLOSE,
    STAGE_DONE
} probe_stage;

typedef struct check_outcome {
    const cli_options *options;
    check_job job;
    check_report report;
    bool has_way_out;
    check_exclusion way_out;
} check_outcome;

void print_check_text(check_outcome *outcome);
void print_check_json(check_outcome *outcome);

/* Loads each plugin in a child and fills in its `probe`. */
mcaload_status probe_plugins(check_job *job, double timeout, mcaload_error *error);

/* The main() of that child, which is the command run again with PROBE_CHILD_FLAG. */
int probe_child(int count, char *const *arguments);

#endif
