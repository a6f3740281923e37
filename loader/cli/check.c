#include "cli/check.h"

#include "check/summary.h"
#include "cli/judging.h"
#include "cli/request.h"
#include "job/runner.h"
#include "probe/coverage.h"
#include "probe/probe.h"
#include "report/build/why.h"

#include <stdlib.h>

/* Adds the settings with which a child of --probe applies --pins. */
static mcaload_status pin_children(const judging *action, string_vec *variables,
                                   mcaload_error *error)
{
    if (!action->options->probe || !action->pins)
        return MCALOAD_OK;
    const char *given = getenv("LD_AUDIT");
    text auditors = {.memory = action->memory};
    text_add(&auditors, "LD_AUDIT=%s", given ? given : "");
    const mcaload_status status =
        runner_add_pins(action->options->pins, &auditors, variables, error);
    return VEC_PUSH(action->memory, variables, text_string(&auditors)) ? status
                                                                       : FAIL_MEMORY(error);
}

static mcaload_status reach_verdict(const judging *action, const check_targets *checked,
                                    check_verdict *verdict, mcaload_error *error)
{
    const cli_options *options = action->options;
    string_vec variables = {0};
    mcaload_status status = pin_children(action, &variables, error);
    VEC_EACH(target, &checked->targets) {
        (*target)->files.world.pins = action->pins;
        if (!status && options->probe && !(*target)->part->program && !verdict_is_vacuous(*target))
            status = probe_plugins(*target, options->timeout, &variables, error);
        if (status)
            return status;
        files_learn(&(*target)->files);
    }
    if (verdict_reach(checked, judging_style(action), verdict))
        verdict_find_way_out(checked, verdict);
    return targets_status(checked, error);
}

static report make_report(const check_targets *checked, const check_verdict *verdict,
                          const cli_options *options)
{
    report shown = summary_make(checked, verdict);
    why_search why = {.memory = checked->memory, .answer.name = options->why};
    for (size_t i = 0; i < shown.headings.count; i++) {
        check_target *target = checked->targets.items[i];
        why_add_predicted(&why, &target->files.model);
        if (options->probe && !target->part->program)
            probe_add_coverage(&shown.headings.items[i].rows, target, &verdict->targets[i].pass);
    }
    shown.why = why.answer;
    return shown;
}

exit_status cli_check(arena *memory, const cli_options *options)
{
    target_request request;
    judging action;
    if (!cli_request(memory, options, &request) ||
        !judging_begin(memory, options, false, &action) ||
        (options->write_baseline && !baseline_files(memory, &action.accepted)))
        return EXIT_TROUBLE;
    mcaload_error error;
    check_targets checked;
    check_verdict verdict = {0};
    const mcaload_status status = targets_open(memory, &request, &checked, &error);
    warnings_log(&cli_log, &checked.warnings, 0);
    if (!status && options->write_pins &&
        (checked.targets.count > 1 || checked.targets.items[0]->part->program))
        return cli_error("--write-pins takes the plugins of one host at a time");
    if (status || reach_verdict(&action, &checked, &verdict, &error))
        return cli_fail(memory, &error);
    if (!output_report(&action.place, make_report(&checked, &verdict, options)))
        return EXIT_TROUBLE;
    if (targets_coverage(&checked, &error) || (options->probe && probe_status(&checked, &error)))
        return cli_fail(memory, &error);
    return judging_end(&action, verdict_begin_proof(checked.targets.items[0]), &verdict.found,
                       verdict.failed);
}
