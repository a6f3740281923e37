/* The command line, parsed, and what every action has in common. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "config/settings.h"
#include "base/error.h"

typedef enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_TROUBLE = 2 /* could not do the job */
} exit_status;

typedef struct cli_options {
    string_vec operands;      /* paths, a framework, a command or a process */
    VEC(assignment) settings; /* --mca, NAME=VALUE and --path, in order */
    string_vec hosts, preloads;
    /* NULL if not given. */
    const char *project, *mode, *preset, *sysroot, *baseline, *write_baseline, *output, *why, *pins,
        *write_pins;
    const char *format_name;
    const struct report_format *format; /* of the actions that judge; never NULL */
    double timeout;                     /* seconds */
    bool json, strict, probe, verbose, lazy, deepbind, recursive;
} cli_options;

/* An action prints its result, or the reason that it has none. main() checks that the output was
 * written and that `memory` did not run out. */
typedef exit_status cli_action(arena *memory, const cli_options *options);

/* Prints "mcaload: error: ..." on standard error and returns EXIT_TROUBLE. */
PRINTF_LIKE(1, 2) exit_status cli_error(const char *format, ...);

/* Prints a message on standard error. */
#define cli_say(level, ...)                                                                        \
    log_line(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_INFO}, level, __VA_ARGS__)

#endif
