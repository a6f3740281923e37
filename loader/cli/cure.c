#include "cli/cure.h"

#include "cli/judging.h"
#include "job/cure/launcher.h"
#include "job/cure/verdict.h"
#include "job/launch/launch.h"
#include "job/summary.h"
#include "pins/read.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_RUNS = 40,
    MOST_RUNS = 10000,
    DEFAULT_TIMEOUT = 300
};

/* Returns 0 after printing what is wrong. */
static size_t read_tries(const char *digits)
{
    char *end = NULL;
    const long count = digits ? strtol(digits, &end, 10) : DEFAULT_RUNS;
    if ((!end || !*end) && count >= 1 && count <= MOST_RUNS)
        return (size_t)count;
    cli_error("--tries takes a number of runs, from 1 to %d, not \"%s\"", MOST_RUNS, digits);
    return 0;
}

/* Returns where to keep the pins on trial. The job's other machines are least likely to see /tmp.
 */
static const char *choose_directory(arena *memory, const char *pins_path)
{
    const char *const choices[] = {
        pins_path && !text_starts(pins_path, "/dev/") ? path_directory(memory, pins_path) : NULL,
        ".", getenv("TMPDIR")};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const char *directory = choices[i] ? file_real_path(memory, choices[i]) : NULL;
        if (directory && !strchr(directory, ':') && access(directory, W_OK | X_OK) == 0)
            return directory;
    }
    return P_tmpdir;
}

static mcaload_status write_cure(const cure_search *search, const char *path, mcaload_error *error)
{
    arena *memory = search->setup->memory;
    const text content = changes_compose(memory, &search->changes, search->earlier);
    return memory->failed ? FAIL_MEMORY(error)
                          : stored_write(memory, &pins_kind, path, &content, error);
}

static exit_status search_and_report(judging *action, cure_search *search)
{
    arena *memory = action->memory;
    const cli_options *options = action->options;
    mcaload_error error;
    job first;
    if (search_begin(search, &first, &error))
        return cli_fail(memory, &error);
    const weighed_list list = weigh_job(&first);
    rule_findings findings;
    report shown = job_summarise(&first, &list, "cure", options->operands.items[0],
                                 judging_style(action), &findings);
    if (job_status(&first, &error) || search_finish(search, &first, &list, &error))
        return cli_fail(memory, &error);
    /* The runs may have taken long, so the cure is told even if its file cannot be written. */
    const char *path = search->verdict == CURE_FOUND ? options->write_pins : NULL;
    const bool is_lost = path && write_cure(search, path, &error);
    path = is_lost ? NULL : path;
    shown.cure =
        verdict_describe(search, &first, path, path ? judging_pin_settings(memory, path) : NULL);
    shown.conclusion = shown.offer = NULL;
    shown.failed = search->verdict != CURE_FOUND && search->verdict != CURE_NOT_NEEDED;
    const pins_proof proof = weigh_begin_proof(&first);
    judging_add_stale_pins(&shown, &proof);
    const bool is_told = output_report(&action->place, shown);
    if (is_lost)
        return cli_fail(memory, &error);
    return !is_told ? EXIT_TROUBLE : shown.failed ? EXIT_FINDINGS : EXIT_CLEAN;
}

exit_status cli_cure(arena *memory, const cli_options *options)
{
    judging action;
    const size_t most_runs = read_tries(options->tries);
    if (!most_runs || !judging_begin(memory, options, false, &action))
        return EXIT_TROUBLE;
    if (launcher_started_several())
        return cli_error("--cure runs the whole job many times, so it cannot be one of its ranks; "
                         "put it before the launcher: mcaload --cure -- mpirun ...");
    attempt_setup setup = {.memory = memory,
                           .command = &options->operands,
                           .timeout = options->has_timeout ? options->timeout : DEFAULT_TIMEOUT,
                           .directory = choose_directory(memory, options->write_pins),
                           .log = &cli_log};
    cure_search search = {.setup = &setup, .most_runs = most_runs, .earlier = action.pins};
    action.pins = NULL; /* they are applied, and not supposed */
    search.blank = judging_new_job(&action);
    cli_say(MCALOAD_LOG_INFO,
            "--cure will run %s up to %zu times, for at most %g s each, with all its side effects",
            options->operands.items[0], most_runs, setup.timeout);
    mcaload_error error;
    const exit_status status = attempt_open(&setup, &error) ? cli_fail(memory, &error)
                                                            : search_and_report(&action, &search);
    attempt_close(&setup);
    if (setup.interruption)
        launch_repeat_signal(setup.interruption);
    return status;
}
