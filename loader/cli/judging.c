#include "cli/judging.h"

#include "base/shell.h"
#include "base/words.h"
#include "job/auditors.h"
#include "pins/read.h"
#include "rules/engine/describe.h"

enum {
    MOST_UNCURED = 10 /* that are listed without --verbose */
};

bool judging_begin(arena *memory, const cli_options *options, bool runs_job, judging *action)
{
    mcaload_error error;
    *action = (judging){.memory = memory, .options = options};
    if ((options->baseline &&
         baseline_read(memory, options->baseline, &action->accepted, &error)) ||
        (options->pins && pins_read(memory, options->pins, &action->pins, &error)) ||
        (options->write_pins && stored_check(memory, &pins_kind, options->write_pins, &error)) ||
        (options->write_baseline && baseline_check_place(memory, options->write_baseline, &error)))
        return REFUSE("%s", error.message);
    if (options->write_pins &&
        (strchr(file_real_path(memory, options->write_pins), ':') ||
         strchr(file_real_path(memory, path_directory(memory, options->write_pins)), ':')))
        return REFUSE("%s could not be given to " PIN_VARIABLE
                      ", which is a list with colons; choose a path with none",
                      options->write_pins);
    if (action->pins)
        action->pins->supposed = true;
    return output_prepare(memory, options, runs_job, &action->place) &&
           (!options->record ||
            output_prepare_record(&action->place, runs_job, &action->record_place));
}

review_style judging_style(const judging *action)
{
    return (review_style){.strict = action->options->strict,
                          .verbose = action->options->verbose,
                          .demangle = true,
                          .probed = action->options->probe,
                          .accepted = &action->accepted,
                          .baseline_path = action->options->baseline};
}

job judging_new_job(const judging *action)
{
    job made = {.memory = action->memory,
                .pins = action->pins,
                .keeps_bindings = action->options->record != NULL,
                .why = {.memory = action->memory, .answer.name = action->options->why}};
    mcaload_error error;
    if (preset_file_gather(action->memory, NULL, &made.presets, &error))
        cli_say(MCALOAD_LOG_WARNING, "some presets are not used: %s", error.message);
    return made;
}

void judging_add_stale_pins(report *shown, const pins_proof *proof)
{
    const pins_stale_files stale = pins_proof_list_stale(proof);
    VEC_EACH(file, &stale)
        VEC_PUSH(shown->memory, &shown->stale_pins,
                 (report_stale_pin){(*file)->source, (*file)->name, (*file)->identity});
}

gather_subject judging_subject(const judging *action)
{
    return (gather_subject){origin_environment(action->memory), action->place.claim.own.host,
                            action->place.rank};
}

static void warn_of_uncured(arena *memory, const pins_proof *proof, bool verbose)
{
    map printed = {0};
    size_t count = 0;
    VEC_EACH(uncured, &proof->uncured) {
        describe_finding(uncured->judged.pass, uncured->judged.finding);
        const rule_finding *finding = uncured->judged.finding;
        const char *line = text_format(memory, "no pin for [%s] %s: %s", finding->rule->name,
                                       finding->headline, uncured->obstacle);
        if (map_add_string(memory, &printed, line) && (count++ < MOST_UNCURED || verbose))
            cli_say(MCALOAD_LOG_WARNING, "%s", line);
    }
    if (count > MOST_UNCURED && !verbose)
        cli_say(MCALOAD_LOG_WARNING, "no pin for %zu more findings, which --verbose lists",
                count - MOST_UNCURED);
}

const char *judging_pin_settings(arena *memory, const char *path)
{
    return text_format(memory, "export LD_AUDIT=%s " PIN_VARIABLE "=%s",
                       shell_quote(memory, auditors_path(memory, PIN_LIBRARY)),
                       shell_quote(memory, file_real_path(memory, path)));
}

static bool write_pins(pins_proof *proof, const judging *action)
{
    const cli_options *options = action->options;
    arena *memory = proof->draft.memory;
    const char *path = options->write_pins;
    mcaload_error error;
    if (pins_proof_make(proof, &error) ||
        stored_write(memory, &pins_kind, path, &proof->content, &error))
        return !cli_fail(memory, &error);
    warn_of_uncured(memory, proof, options->verbose);
    const size_t count = pins_draft_count(&proof->draft);
    if (!count) {
        cli_say(MCALOAD_LOG_INFO, "wrote %s with no pins, since %s", path,
                proof->uncured.count ? "no finding is a capture that is safe to pin"
                                     : "nothing needs one");
        if (action->job_failed)
            cli_say(MCALOAD_LOG_INFO,
                    "to try other pins, such as skipping a library: mcaload --cure --write-pins %s "
                    "-- COMMAND...",
                    shell_quote(memory, path));
        return true;
    }
    cli_say(MCALOAD_LOG_INFO, "wrote %s to %s; judged again with %s, %s",
            words_count(memory, count, "pin"), path, count == 1 ? "it" : "them",
            proof->uncured.count ? "only the findings with no pin remain"
                                 : "no error or warning remains");
    cli_say(MCALOAD_LOG_INFO, "to apply: %s", judging_pin_settings(memory, path));
    return true;
}

exit_status judging_end(judging *action, pins_proof proof, const rule_findings *findings,
                        bool failed)
{
    const cli_options *options = action->options;
    proof.accepted = &action->accepted;
    if (options->write_pins && !write_pins(&proof, action))
        return EXIT_TROUBLE;

    if (!options->write_baseline)
        return failed && !options->write_pins ? EXIT_FINDINGS : EXIT_CLEAN;
    mcaload_error error;
    if (baseline_write(action->memory, options->write_baseline, &action->accepted, findings,
                       &error))
        return cli_fail(action->memory, &error);
    cli_say(MCALOAD_LOG_INFO, "wrote the baseline %s", options->write_baseline);
    return EXIT_CLEAN;
}
