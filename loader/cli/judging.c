#include "cli/judging.h"

review_style cli_review_style(const cli_options *options, const baseline *accepted)
{
    return (review_style){.strict = options->strict,
                          .verbose = options->verbose,
                          .demangle = true,
                          .probed = options->probe,
                          .accepted = accepted,
                          .baseline_path = options->baseline};
}

exit_status cli_conclude(arena *memory, const cli_options *options, const baseline *accepted,
                         const rule_findings *every, bool failed)
{
    mcaload_error error;
    if (!options->write_baseline)
        return failed && !options->write_pins ? EXIT_FINDINGS : EXIT_CLEAN;
    if (baseline_write(memory, options->write_baseline, accepted, every, &error))
        return memory->failed ? EXIT_TROUBLE : cli_error("%s", error.message);
    cli_say(MCALOAD_LOG_INFO, "wrote the baseline %s", options->write_baseline);
    return EXIT_CLEAN;
}
