/* The command line, parsed, and what every action has in common. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/error.h"
#include "config/settings.h"

typedef enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_TROUBLE = 2 /* could not do the job */
} exit_status;

typedef struct cli_options {
    string_vec operands;      /* paths, a framework, a command or a process */
    VEC(assignment) settings; /* --mca, NAME=VALUE and --path, in order */
    string_vec hosts, preloads, skips, externals, binds, variables;
    /* NULL if not given. */
    const char *project, *mode, *preset, *sysroot, *baseline, *write_baseline, *output, *why, *pins,
        *write_pins;
    const char *format_name, *tries, *record;
    const struct report_format *format; /* of the actions that judge; never NULL */
    double timeout;                     /* seconds */
    bool has_timeout;                   /* it was given */
    bool json, strict, probe, verbose, lazy, deepbind, recursive;
} cli_options;

/* An action prints its result, or the reason that it has none. main() checks that the output was
 * written and that `memory` did not run out. */
typedef exit_status cli_action(arena *memory, const cli_options *options);

/* Prints "mcaload: error: ..." on standard error and returns EXIT_TROUBLE. */
PRINTF_LIKE(1, 2) exit_status cli_error(const char *format, ...);

#define REFUSE(...) (cli_error(__VA_ARGS__), false)

/* Prints the error, unless memory ran out, which main() reports. Returns EXIT_TROUBLE. */
exit_status cli_fail(const arena *memory, const mcaload_error *error);

/* Prints on standard error. */
extern const log_sink cli_log;
#define cli_say(level, ...) log_line(&cli_log, level, __VA_ARGS__)

#endif
