#include "cli/run.h"

#include "cli/judging.h"
#include "job/record/write.h"
#include "job/runner.h"
#include "job/summary.h"
#include "job/trace/inspect.h"
#include "job/trace/rank.h"
#include "job/weigh.h"
#include "ldso/container.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    LINGER_MS = 500
};

static void name_files_for_baseline(const job *the_job, baseline_names *names)
{
    names->machine = the_job->machine;
    VEC_EACH(world, &the_job->worlds)
        VEC_EACH(file, &(*world)->files)
            if ((*file)->defect.kind == ELF_SOUND)
                baseline_names_add_file(the_job->memory, names, (*file)->path);
}

/* Warns of a pins file that could not be read, since most of the job's processes keep quiet. */
static void warn_of_unread(const job *the_job)
{
    map printed = {0};
    VEC_EACH(world, &the_job->worlds) {
        const char *cause = (*world)->pins_error;
        if (cause && map_add_string(the_job->memory, &printed, cause))
            cli_say(MCALOAD_LOG_WARNING, "the job lacked pins, though " PIN_VARIABLE " is set: %s",
                    cause);
    }
}

/* Weighs the job, and returns its report with every finding in `findings`. */
static report summarise(judging *action, job *the_job, const char *action_name,
                        rule_findings *findings)
{
    const cli_options *options = action->options;
    if ((options->baseline || options->write_baseline) &&
        baseline_files(action->memory, &action->accepted))
        name_files_for_baseline(the_job, action->accepted.names);
    const weighed_list list = weigh_job(the_job);
    report shown = job_summarise(the_job, &list, action_name, options->operands.items[0],
                                 judging_style(action), findings);
    const pins_proof proof = weigh_begin_proof(the_job);
    judging_add_stale_pins(&shown, &proof);
    return shown;
}

/* A process that was read has an environment of its own, and a core file may be of any machine. */
static text compose_record(const judging *action, const job *the_job, const report *shown)
{
    gather_subject subject = judging_subject(action);
    if (!text_equal(shown->action, "run"))
        subject.environment = the_job->groups.items[0]->trace->environment;
    if (text_equal(shown->action, "core"))
        subject.host = NULL;
    const record whole = gather_job(the_job, shown, &subject);
    /* The files of a process with mounts of its own are read below a root. */
    const char *home = trace_setting(&subject.environment, "HOME");
    string_vec homes = {0};
    for (size_t i = 0; home && i < the_job->worlds.count; i++)
        VEC_PUSH(action->memory, &homes, ldso_path(the_job->worlds.items[i], home));
    if (home)
        VEC_PUSH(action->memory, &homes, home);
    return record_compose(&whole, &homes);
}

static exit_status report_job(judging *action, job *the_job, const char *action_name)
{
    rule_findings findings;
    const report shown = summarise(action, the_job, action_name, &findings);
    mcaload_error error;
    if (job_status(the_job, &error))
        return cli_fail(action->memory, &error);
    /* The record is first, since a launcher that is ending the job may have stopped reading. */
    bool is_recorded = true;
    if (action->options->record) {
        const text content = compose_record(action, the_job, &shown);
        is_recorded = output_record(&action->record_place, &content);
    }
    if (!output_report(&action->place, shown) || !is_recorded)
        return EXIT_TROUBLE;
    warn_of_unread(the_job);
    action->job_failed = job_has_failed(the_job);
    return judging_end(action, weigh_begin_proof(the_job), &findings, shown.failed);
}

/* Judges the process `pid`, or the core file if that is 0. */
static exit_status inspect(arena *memory, const cli_options *options, long pid)
{
    mcaload_error error;
    machine files;
    judging action;
    const container_request container = {.root = options->sysroot, .binds = options->binds};
    if (container_make(memory, &container, &files, &error))
        return cli_error("%s", error.message);
    if (!judging_begin(memory, options, false, &action))
        return EXIT_TROUBLE;
    remote inspected;
    trace traced;
    exit_status status = EXIT_TROUBLE;
    if (pid ? inspect_pid(memory, pid, &inspected, &traced, &error)
            : inspect_core(memory, options->operands.items[0], &inspected, &traced, &error)) {
        cli_error("%s", error.message);
    } else {
        job the_job = judging_new_job(&action);
        the_job.machine = files;
        action.place.pid = action.record_place.pid = traced.pid;
        action.place.rank = action.record_place.rank = trace_rank(&traced.environment);
        job_add_trace(&the_job, &traced);
        /* The slots are read last, and a process that has gone has none. */
        if (pid && !inspect_is_alive(&inspected))
            cli_error("process %ld ended while it was being read; start it under mcaload --run",
                      pid);
        else
            status = report_job(&action, &the_job, pid ? "pid" : "core");
    }
    remote_close(&inspected);
    return status;
}

exit_status cli_pid(arena *memory, const cli_options *options)
{
    const char *digits = options->operands.items[0];
    const long pid =
        strlen(digits) < 10 && !digits[strspn(digits, "0123456789")] ? strtol(digits, NULL, 10) : 0;
    return pid ? inspect(memory, options, pid)
               : cli_error("--pid takes the number of one process, not \"%s\"", digits);
}

exit_status cli_core(arena *memory, const cli_options *options)
{
    return inspect(memory, options, 0);
}

static void claim_output(void *data, long pid)
{
    judging *action = data;
    output_expect(&action->place, pid);
    if (action->options->record)
        output_expect(&action->record_place, pid);
}

static text compose_interim(void *action, job *so_far)
{
    rule_findings findings;
    const report shown = summarise(action, so_far, "run", &findings);
    return job_status(so_far, NULL) ? (text){0} : compose_record(action, so_far, &shown);
}

static bool deliver_interim(void *action, const text *content)
{
    return output_record(&((judging *)action)->record_place, content);
}

static void report_so_far(void *action, job *so_far)
{
    report_job(action, so_far, "run");
}

exit_status cli_run(arena *memory, const cli_options *options)
{
    mcaload_error error;
    machine image;
    judging action;
    if (machine_at(memory, options->sysroot, &image, &error))
        return cli_error("%s", error.message);
    if (!judging_begin(memory, options, true, &action))
        return EXIT_TROUBLE;
    action.pins = NULL; /* they are applied, and not supposed */
    const output *place = &action.place;
    runner_request request = {.launch = {.command = &options->operands,
                                         .reports_on_stderr = place->stream == STDERR_FILENO},
                              .pins_path = options->pins,
                              .own = &place->claim.own,
                              .log = &cli_log,
                              .on_start = claim_output,
                              .on_stubborn = report_so_far,
                              .data = &action};
    const bool has_record_file = options->record && action.record_place.stream < 0;
    if (has_record_file)
        request.interim = (interim_request){compose_interim, deliver_interim, &action};
    const char *written[] = {place->stream < 0 ? place->path : NULL,
                             has_record_file ? action.record_place.path : NULL,
                             options->write_baseline, options->write_pins};
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (written[i])
            VEC_PUSH(memory, &request.launch.written, written[i]);
    job the_job = judging_new_job(&action);
    the_job.machine = image;
    const bool ran = !runner_run(&request, &the_job, &error);
    const exit_status ours = ran ? report_job(&action, &the_job, "run") : cli_fail(memory, &error);
    /* Once one rank has failed, mpirun kills the others, which may still be writing reports. */
    if (ran && (the_job.status || ours) && place->rank >= 0)
        nanosleep(&(struct timespec){.tv_nsec = LINGER_MS * 1000000L}, NULL);
    if (the_job.signal && !memory->failed)
        launch_repeat_signal(the_job.signal);
    return the_job.status ? (exit_status)the_job.status : ours;
}
