#include "cli/check.h"

#include "cli/request.h"

static mcaload_status run(arena *memory, const check_request *request, const baseline *accepted,
                          check_outcome *outcome, mcaload_error *error)
{
    const cli_options *options = outcome->options;
    check_job *job = &outcome->job;
    mcaload_status status = check_job_open(memory, request, job, error);
    warnings_log(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_WARNING}, &job->warnings, 0);
    if (status || (options->probe && (status = probe_plugins(job, options->timeout, error))))
        return status;
    check_job_learn(job);
    const check_style style = {.strict = options->strict,
                               .verbose = options->verbose,
                               .demangle = true,
                               .probed = options->probe};
    check_report_make(job, accepted, style, &outcome->report);
    outcome->has_way_out =
        outcome->report.failed && !memory->failed &&
        check_report_way_out(job, accepted, style, &outcome->report, &outcome->way_out);
    if ((status = check_job_status(job, error)))
        return status;

    (options->json ? print_check_json : print_check_text)(outcome);
    if (!options->write_baseline)
        return MCALOAD_OK;
    /* Nothing is accepted that nobody could read. */
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "the report could not be written, so %s is unchanged", options->write_baseline);
    if (!(status = baseline_write(memory, options->write_baseline,
                                  &outcome->report.analysis.findings, error)))
        log_line(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_INFO}, MCALOAD_LOG_INFO,
                 "wrote the baseline %s", options->write_baseline);
    return status;
}

exit_status cli_check(arena *memory, const cli_options *options)
{
    check_request request;
    if (!cli_request(options, &request))
        return EXIT_TROUBLE;
    mcaload_error error;
    baseline accepted = {0};
    if (options->baseline && baseline_read(memory, options->baseline, &accepted, &error))
        return cli_trouble("%s", error.message);
    check_outcome outcome = {.options = options};
    const mcaload_status status = run(memory, &request, &accepted, &outcome, &error);
    /* The job is left open: the exit unmaps all its files faster than it could. */
    if (status)
        return status == MCALOAD_ERR_MEMORY && memory->failed ? EXIT_TROUBLE
                                                              : cli_trouble("%s", error.message);
    return outcome.report.failed && !options->write_baseline ? EXIT_FINDINGS : EXIT_CLEAN;
}
