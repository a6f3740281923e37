#include "cli/options.h"
#include "job/launch/descriptors.h"
#include "job/launch/witness.h"
#include "probe/inside.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* A handler, because SIG_IGN would be inherited by the programs that a child runs. */
static void let_the_write_fail(int signal_number)
{
    (void)signal_number;
}

/* Keeps the signal from ending mcaload. An ignored one stays so, for a command to inherit. */
static void survive(int signal_number)
{
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaction(signal_number,
                  &(struct sigaction){.sa_handler = let_the_write_fail, .sa_flags = SA_RESTART},
                  NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], PROBE_CHILD_FLAG))
        return probe_child(argc - 2, argv + 2);
    if (argc > 1 && text_equal(argv[1], WITNESS_FLAG))
        _exit(witness_main());
    descriptors_reserve_standard();
    survive(SIGPIPE);
    survive(SIGXFSZ);

    arena memory = {0};
    cli_options options;
    cli_action *action = options_parse(&memory, argc - 1, argv + 1, &options);
    exit_status status = action && !memory.failed ? action(&memory, &options) : EXIT_TROUBLE;
    if (memory.failed)
        status = cli_error("out of memory");
    arena_free(&memory);

    if (fflush(stdout) != 0)
        status = cli_error("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        status = cli_error("cannot write to standard output; the result is incomplete");
    return (int)status;
}
