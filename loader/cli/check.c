#include "cli/check.h"

#include "check/summary.h"
#include "cli/judging.h"
#include "cli/output.h"
#include "cli/pin_options.h"
#include "cli/request.h"
#include "probe/coverage.h"
#include "probe/probe.h"
#include "report/build/why.h"

#include <stdlib.h>
#include <unistd.h>

/* What makes a child of --probe apply --pins. False after it has printed what is wrong. */
static bool pin_children(arena *memory, const cli_options *options, string_vec *variables)
{
    if (!options->probe || !options->pins)
        return true;
    const char *given = getenv("LD_AUDIT");
    text auditors = {.memory = memory};
    text_add(&auditors, "LD_AUDIT=%s", given ? given : "");
    return cli_pins_add_variables(memory, options, &auditors, variables) &&
           VEC_PUSH(memory, variables, text_string(&auditors));
}

static mcaload_status reach_verdict(const check_stack *stack, const cli_options *options,
                                    const string_vec *probe_variables, const baseline *accepted,
                                    check_verdict *verdict, mcaload_error *error)
{
    VEC_EACH(target, &stack->targets) {
        const bool probes =
            options->probe && !(*target)->part->program && !verdict_is_vacuous(*target);
        const mcaload_status status =
            probes ? probe_plugins(*target, options->timeout, probe_variables, error) : MCALOAD_OK;
        if (status)
            return status;
        files_learn(&(*target)->files);
    }
    if (verdict_reach(stack, cli_review_style(options, accepted), verdict))
        verdict_find_way_out(stack, verdict);
    return stack_status(stack, error);
}

/* Returns false after printing why the report could not be written. */
static bool print_report(const check_stack *stack, const check_verdict *verdict,
                         const cli_options *options, output *place)
{
    report shown = check_summarise(stack, verdict);
    why_search why = {.memory = stack->memory, .answer.name = options->why};
    for (size_t i = 0; i < shown.headings.count; i++) {
        check_target *target = stack->targets.items[i];
        why_add_predicted(&why, &target->files.model);
        if (options->probe && !target->part->program)
            probe_add_coverage(&shown.headings.items[i].rows, target, &verdict->targets[i].pass);
    }
    shown.why = why.answer;
    return output_report(place, getpid(), output_own_rank(stack->memory), &shown);
}

exit_status cli_check(arena *memory, const cli_options *options)
{
    check_request request;
    output place;
    struct ldso_pins *pins;
    string_vec probe_variables = {0};
    if (!cli_request(memory, options, &request) || !cli_pins_begin(memory, options, &pins) ||
        !pin_children(memory, options, &probe_variables) ||
        !output_prepare(memory, options, STDOUT_FILENO, &place))
        return EXIT_TROUBLE;
    mcaload_error error;
    baseline accepted = {0};
    if (options->baseline && baseline_read(memory, options->baseline, &accepted, &error))
        return cli_error("%s", error.message);
    if (options->write_baseline && !baseline_files(memory, &accepted))
        return EXIT_TROUBLE;
    check_stack stack;
    check_verdict verdict = {0};
    mcaload_status status = stack_open(memory, &request, &stack, &error);
    warnings_log(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_WARNING}, &stack.warnings, 0);
    VEC_EACH(target, &stack.targets)
        (*target)->files.world.pins = pins;
    if (!status && options->write_pins &&
        (stack.targets.count > 1 || stack.targets.items[0]->part->program))
        return cli_error("--write-pins takes the plugins of one host at a time");
    if (!status)
        status = reach_verdict(&stack, options, &probe_variables, &accepted, &verdict, &error);
    if (!status && !print_report(&stack, &verdict, options, &place))
        return EXIT_TROUBLE;
    if (!status)
        status = stack_coverage(&stack, &error);
    if (!status && options->probe)
        status = probe_status(&stack, &error);
    if (status)
        return status == MCALOAD_ERR_MEMORY && memory->failed ? EXIT_TROUBLE
                                                              : cli_error("%s", error.message);
    if (!cli_pins_end_check(stack.targets.items[0], options, &accepted))
        return EXIT_TROUBLE;
    return cli_conclude(memory, options, &accepted, &verdict.found, verdict.failed);
}
