/* What the four actions that judge have in common: --check, --run, --pid and --core. */
#ifndef CLI_JUDGING_H
#define CLI_JUDGING_H

#include "cli/command.h"
#include "report/build/review.h"

review_style cli_review_style(const cli_options *options, const baseline *accepted);

/* Writes the baseline if one was asked for, and returns the action's status. */
exit_status cli_conclude(arena *memory, const cli_options *options, const baseline *accepted,
                         const rule_findings *every, bool failed);

#endif
