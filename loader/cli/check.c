#include "cli/check.h"

#include "check/open.h"
#include "cli/check_json.h"
#include "cli/check_text.h"
#include "cli/output.h"
#include "cli/pins.h"
#include "cli/probe.h"
#include "cli/request.h"
#include "diagnose/why_print.h"

#include <stdio.h>
#include <unistd.h>

static mcaload_status reach_verdict(check_target *target, const cli_options *options,
                                    const baseline *accepted, check_verdict *verdict,
                                    mcaload_error *error)
{
    const mcaload_status status =
        options->probe ? probe_plugins(target, options->timeout, error) : MCALOAD_OK;
    if (status)
        return status;
    files_learn(&target->files);
    verdict_reach(target,
                  (report_style){.strict = options->strict,
                                 .verbose = options->verbose,
                                 .demangle = true,
                                 .probed = options->probe,
                                 .accepted = accepted},
                  verdict);
    verdict_find_way_out(target, verdict);
    return check_status(target, error);
}

/* False after it has printed what is wrong with --output. */
static bool print_report(check_target *target, check_verdict *verdict, const cli_options *options,
                         output *place)
{
    why_answer why = {.memory = target->memory, .name = options->why};
    why_add_predicted(&why, &target->files.whole);
    const int descriptor = output_begin(place, getpid(), output_own_rank(target->memory));
    if (descriptor < 0)
        return false;
    const bool redirected = dup2(descriptor, STDOUT_FILENO) >= 0;
    text answer = {.memory = target->memory};
    if (options->json) {
        print_check_json(target, verdict, &why);
    } else {
        print_check_text(target, verdict, options);
        why_render(&answer, &why, options->verbose);
        (void)fputs(text_string(&answer), stdout);
    }
    return !options->output ||
           output_end(place, redirected && fflush(stdout) == 0 && !ferror(stdout));
}

static mcaload_status write_baseline(const char *path, const rules_pass *pass, mcaload_error *error)
{
    /* Nothing is accepted that nobody could read. */
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "the report could not be written, so %s is unchanged", path);
    const mcaload_status status = baseline_write(pass->memory, path, &pass->findings, error);
    if (!status)
        log_line(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_INFO}, MCALOAD_LOG_INFO,
                 "wrote the baseline %s", path);
    return status;
}

exit_status cli_check(arena *memory, const cli_options *options)
{
    check_request request;
    output place;
    struct link_pins *pins;
    if (!cli_request(options, &request) || !cli_pins_begin(memory, options, &pins) ||
        !output_prepare(memory, options->output, STDOUT_FILENO, &place))
        return EXIT_TROUBLE;
    mcaload_error error;
    baseline accepted = {0};
    if (options->baseline && baseline_read(memory, options->baseline, &accepted, &error))
        return cli_trouble("%s", error.message);
    check_target target;
    check_verdict verdict = {0};
    mcaload_status status = check_open(memory, &request, &target, &error);
    warnings_log(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_WARNING}, &target.warnings,
                 0);
    target.files.world.pins = pins;
    if (!status)
        status = reach_verdict(&target, options, &accepted, &verdict, &error);
    if (!status && !print_report(&target, &verdict, options, &place))
        return EXIT_TROUBLE;
    if (!status && options->write_baseline)
        status = write_baseline(options->write_baseline, &verdict.pass, &error);
    if (status)
        return status == MCALOAD_ERR_MEMORY && memory->failed ? EXIT_TROUBLE
                                                              : cli_trouble("%s", error.message);
    if (!cli_pins_end_check(&target, options, &accepted))
        return EXIT_TROUBLE;
    const bool written = options->write_baseline || options->write_pins;
    return verdict.shown.failed && !written ? EXIT_FINDINGS : EXIT_CLEAN;
}
