/* The report of --run, --pid and --core. */
#ifndef CLI_RUN_PRINT_H
#define CLI_RUN_PRINT_H

#include "cli/command.h"
#include "job/diagnosis.h"

typedef struct diagnose_subject {
    const char *action; /* "run", "pid" or "core" */
    int signal;         /* that ended the command; else 0 */
    bool colour;
} diagnose_subject;

/* As text or as JSON, whichever the options ask for. */
text diagnose_print(const job *whole, const diagnosis *made, const cli_options *options,
                    diagnose_subject subject);

#endif
