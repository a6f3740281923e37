/* --pins and --write-pins, for the four actions that judge. Each function does nothing unless one
 * of them was given, and gives false after it has printed what is wrong. */
#ifndef CLI_PIN_OPTIONS_H
#define CLI_PIN_OPTIONS_H

#include "baseline/baseline.h"
#include "cli/command.h"
#include "hosts/target.h"
#include "job/job.h"

/* Before any work: reads --pins into `supposed`, and tries whether --write-pins could be written.
 */
bool cli_pins_begin(arena *memory, const cli_options *options, struct ldso_pins **supposed);

/* For --run: extends the value of LD_AUDIT, and adds NAME=VALUE to `variables`. */
bool cli_pins_add_variables(arena *memory, const cli_options *options, text *auditors,
                            string_vec *variables);

/* After the report: warns of stale pins, and writes new ones once the rules have passed them. */
bool cli_pins_end_check(check_target *target, const cli_options *options, const baseline *accepted);
bool cli_pins_end_job(job *whole, const cli_options *options, const baseline *accepted);

#endif
