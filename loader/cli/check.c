#include "cli/check.h"

#include "check/summary.h"
#include "cli/judging.h"
#include "cli/request.h"
#include "job/auditors.h"
#include "job/record/write.h"
#include "pins/read.h"
#include "probe/coverage.h"
#include "probe/probe.h"
#include "report/build/why.h"

#include <stdlib.h>
#include <unistd.h>

/* Adds the settings with which a child of --probe applies --pins. */
static mcaload_status pin_children(const judging *action, string_vec *variables,
                                   mcaload_error *error)
{
    if (!action->options->probe || !action->options->pins)
        return MCALOAD_OK;
    const char *given = getenv("LD_AUDIT");
    text auditors = {.memory = action->memory};
    text_add(&auditors, "LD_AUDIT=%s", given ? given : "");
    const mcaload_status status =
        auditors_add_pins(action->options->pins, &auditors, variables, error);
    return VEC_PUSH(action->memory, variables, text_string(&auditors)) ? status
                                                                       : FAIL_MEMORY(error);
}

static bool is_probed(const cli_options *options, const check_target *target)
{
    return options->probe && !target->part->program && !target->is_trees;
}

static mcaload_status reach_verdict(const judging *action, const check_targets *checked,
                                    check_verdict *verdict, mcaload_error *error)
{
    const cli_options *options = action->options;
    string_vec variables = {0};
    mcaload_status status = pin_children(action, &variables, error);
    VEC_EACH(target, &checked->targets) {
        if (!status && is_probed(options, *target) && !verdict_is_vacuous(*target))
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
        if (is_probed(options, target))
            probe_add_coverage(&shown.headings.items[i].rows, target, &verdict->targets[i].pass);
    }
    shown.why = why.answer;
    return shown;
}

static bool write_record(judging *action, const check_targets *checked, const report *shown)
{
    const gather_subject subject = judging_subject(action);
    const record whole = gather_check(checked, shown, &subject);
    const text content = record_compose(&whole, &(string_vec){0});
    return output_record(&action->record_place, &content);
}

/* Gives the request the pins of --pins and --skip. Returns false after printing what is wrong. */
static bool suppose_pins(const judging *action, target_request *request)
{
    arena *memory = action->memory;
    request->pins = action->pins;
    if (!action->options->skips.count)
        return true;
    pins_draft draft = {.memory = memory};
    VEC_EACH(operand, &action->options->skips) {
        const char *path = machine_operand(memory, &request->machine, *operand);
        ldso_world world = {.memory = memory, .machine = request->machine};
        const ldso_file *file = ldso_file_open(&world, path);
        if (file->defect.kind)
            return REFUSE("cannot skip %s, which %s; a pin names a build of an ELF file", *operand,
                          file->defect.cause);
        const char *refusal =
            pins_draft_add_verb(&draft, PIN_SKIP, file, pins_place(&world, path), NULL);
        if (refusal)
            return REFUSE("cannot skip %s: %s", *operand, refusal);
    }
    if (action->pins)
        pins_draft_keep(&draft, &action->pins->set, NULL);
    const text content = pins_draft_compose(&draft);
    const char *source = action->options->pins ? action->options->pins : "--skip";
    mcaload_error error;
    if (memory->failed ||
        pins_parse(memory, source, content.bytes, content.length, &request->pins, &error))
        return !cli_fail(memory, &error);
    request->pins->supposed = true;
    return true;
}

/* Keeps one line of the terminal up to date, and leaves it empty. */
static void show_progress(const char *title, size_t done, size_t count)
{
    enum {
        STEPS = 50
    };
    if (done == count)
        (void)fputs("\r\033[K", stderr);
    else if (done * STEPS / count != (done - 1) * STEPS / count)
        (void)fprintf(stderr, "\r%s: %zu of %zu\033[K", title, done, count);
}

exit_status cli_check(arena *memory, const cli_options *options)
{
    target_request request;
    judging action;
    if (!cli_request(memory, options, &request) ||
        !judging_begin(memory, options, false, &action) ||
        (options->write_baseline && !baseline_files(memory, &action.accepted)) ||
        !suppose_pins(&action, &request))
        return EXIT_TROUBLE;
    mcaload_error error;
    check_targets checked;
    check_verdict verdict = {0};
    request.probes = options->probe;
    request.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    const mcaload_status status = targets_open(memory, &request, &checked, &error);
    warnings_log(&cli_log, &checked.warnings, 0);
    if (!status && options->write_pins && (checked.targets.count > 1 || checked.prefixes.count))
        return cli_error(
            "--write-pins takes one program, or the plugins of one host, at a time; " PIN_VARIABLE
            " can list a file for each");
    if (status || reach_verdict(&action, &checked, &verdict, &error))
        return cli_fail(memory, &error);
    const pins_proof proof = verdict_begin_proof(&checked);
    report shown = make_report(&checked, &verdict, options);
    judging_add_stale_pins(&shown, &proof);
    if (!output_report(&action.place, shown) ||
        (options->record && !write_record(&action, &checked, &shown)))
        return EXIT_TROUBLE;
    if (targets_coverage(&checked, &error) || (options->probe && probe_status(&checked, &error)))
        return cli_fail(memory, &error);
    return judging_end(&action, proof, &verdict.found, verdict.failed);
}
