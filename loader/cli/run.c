#include "cli/run.h"

#include "cli/judging.h"
#include "cli/output.h"
#include "cli/pin_options.h"
#include "config/places.h"
#include "job/launch/launch.h"
#include "job/summary.h"
#include "job/trace/inspect.h"
#include "job/trace/rank.h"
#include "report/formats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    NOT_EXECUTABLE = 126, /* as from a shell */
    NOT_FOUND = 127,
    LONGEST_AUDITOR = 254, /* ld.so passes over a longer path in silence */
    FIRST_PAUSE_MS = 4,
    LONGEST_PAUSE_MS = 2000,
    LINGER_MS = 500
};

/* What the three actions have in common. */
typedef struct session {
    arena *memory;
    const cli_options *options;
    baseline accepted;
    struct ldso_pins *pins;
    output place;
    origin own;       /* of mcaload itself, under --run */
    long pid, rank;   /* for the name of the report */
    const char *told; /* the keys of a report that was given while the job ran, or NULL */
    machine machine;
} session;

static bool begin(arena *memory, const cli_options *options, int standard, session *work)
{
    mcaload_error error;
    *work = (session){.memory = memory, .options = options};
    if (options->baseline && baseline_read(memory, options->baseline, &work->accepted, &error))
        return !cli_error("%s", error.message);
    if (machine_at(memory, options->sysroot, &work->machine, &error))
        return !cli_error("%s", error.message);
    return cli_pins_begin(memory, options, &work->pins) &&
           output_prepare(memory, options, standard, &work->place);
}

static job new_job(const session *work)
{
    return (job){.memory = work->memory,
                 .machine = work->machine,
                 .pins = work->pins,
                 .why = {.memory = work->memory, .answer.name = work->options->why}};
}

/* A file is written again, but a stream is not given the same report twice, nor two documents. */
static bool has_been_told(session *work, const report *shown)
{
    text keys = {.memory = work->memory};
    VEC_EACH(finding, &shown->findings)
        if (finding->severity != MCALOAD_SEVERITY_NOTE)
            text_add(&keys, "%s\n", finding->key);
    const bool told = work->told && work->place.stream >= 0 &&
                      (work->options->format != report_format_at(0) ||
                       text_equal(work->told, text_string(&keys)));
    work->told = text_string(&keys);
    return told;
}

static void add_files(const job *whole, baseline_names *names)
{
    names->machine = whole->machine;
    VEC_EACH(world, &whole->worlds)
        VEC_EACH(file, &(*world)->files)
            if ((*file)->defect.kind == ELF_SOUND)
                baseline_names_add_file(whole->memory, names, (*file)->path);
}

static exit_status conclude(session *work, job *whole, job_subject subject)
{
    const cli_options *options = work->options;
    mcaload_error error;
    if ((options->baseline || options->write_baseline) &&
        baseline_files(work->memory, &work->accepted))
        add_files(whole, work->accepted.names);
    rule_findings every;
    subject.operand = options->operands.items[0];
    report shown =
        job_summarise(whole, subject, cli_review_style(options, &work->accepted), &every);
    if (job_status(whole, &error))
        return work->memory->failed ? EXIT_TROUBLE : cli_error("%s", error.message);
    if (!has_been_told(work, &shown) && !output_report(&work->place, work->pid, work->rank, &shown))
        return EXIT_TROUBLE;
    if (!cli_pins_end_job(whole, options, &work->accepted))
        return EXIT_TROUBLE;
    return cli_conclude(work->memory, options, &work->accepted, &every, shown.failed);
}

static exit_status diagnose_one(arena *memory, const cli_options *options, long pid)
{
    session work;
    if (!begin(memory, options, STDOUT_FILENO, &work))
        return EXIT_TROUBLE;
    remote other;
    trace seen;
    mcaload_error error;
    exit_status status = EXIT_TROUBLE;
    if (pid ? inspect_pid(memory, pid, &other, &seen, &error)
            : inspect_core(memory, options->operands.items[0], &other, &seen, &error)) {
        cli_error("%s", error.message);
    } else {
        job whole = new_job(&work);
        work.pid = seen.pid;
        work.rank = trace_rank(&seen.environment);
        job_add_trace(&whole, &seen);
        /* The slots are read last, and a process that has gone has none. */
        if (pid && !inspect_is_alive(&other))
            cli_error("process %ld ended while it was being read; start it under mcaload --run",
                      pid);
        else
            status = conclude(&work, &whole, (job_subject){.action = pid ? "pid" : "core"});
    }
    remote_close(&other);
    return status;
}

exit_status cli_pid(arena *memory, const cli_options *options)
{
    const char *digits = options->operands.items[0];
    const long pid =
        strlen(digits) < 10 && !digits[strspn(digits, "0123456789")] ? strtol(digits, NULL, 10) : 0;
    return pid ? diagnose_one(memory, options, pid)
               : cli_error("--pid takes the number of one process, not \"%s\"", digits);
}

exit_status cli_core(arena *memory, const cli_options *options)
{
    return diagnose_one(memory, options, 0);
}

/* ld.so refuses to start if this tunable leaves no namespace for one of the auditors. */
static bool has_room_for(arena *memory, const char *auditors)
{
    static const char name[] = "glibc.rtld.nns=";
    const char *tunables = getenv("GLIBC_TUNABLES");
    const string_vec items = text_split(memory, tunables ? tunables : "", ":");
    unsigned long reserved = 0;
    VEC_EACH(item, &items)
        if (text_starts(*item, name))
            reserved = strtoul(*item + strlen(name), NULL, 0);
    if (reserved > LAYOUT_MOST_SPACES ||
        reserved + text_split(memory, auditors, ":").count <= LAYOUT_MOST_SPACES)
        return true;
    cli_say(MCALOAD_LOG_WARNING,
            "%s%lu in GLIBC_TUNABLES leaves no namespace for mcaload, so the job is left alone; "
            "lower it to 14",
            name, reserved);
    return false;
}

/* The recorder comes first, in place of one that an outer mcaload has put there. */
static bool add_variables(const session *work, const record *recorded, string_vec *variables)
{
    arena *memory = work->memory;
    const char *library =
        path_join(memory, path_directory(memory, place_of_components(memory)), WATCH_LIBRARY);
    if (access(library, R_OK) != 0)
        return !cli_error("cannot read %s, which --run needs: %s; install mcaload again", library,
                          strerror(errno));
    if (strpbrk(library, ":$") || strlen(library) > LONGEST_AUDITOR)
        return !cli_error("ld.so cannot take %s in LD_AUDIT; install mcaload under a shorter "
                          "path, with no ':' or '$'",
                          library);
    text auditors = {.memory = memory};
    text_add(&auditors, "LD_AUDIT=%s", library);
    const char *given = getenv("LD_AUDIT");
    const string_vec others = text_split(memory, given ? given : "", ":");
    VEC_EACH(other, &others)
        if (**other && !text_equal(path_name(*other), WATCH_LIBRARY))
            text_add(&auditors, ":%s", *other);
    return cli_pins_add_variables(memory, work->options, &auditors, variables) &&
           (!has_room_for(memory, text_string(&auditors)) ||
            VEC_PUSH(memory, variables, text_string(&auditors))) &&
           VEC_PUSH(memory, variables,
                    text_format(memory, WATCH_VARIABLE "=%s", recorded->address));
}

/* If the job has no ranks but the one that it inherits, mcaload knows best which that is. */
static void correct_rank(job *whole, const origin *own)
{
    if (whole->ranks.count != 1 || whole->ranks.items[0] != own->apparent_rank)
        return;
    whole->ranks.items[0] = own->rank;
    VEC_EACH(group, &whole->groups)
        VEC_EACH(rank, &(*group)->ranks)
            *rank = own->rank;
}

/* `ended` is NULL while the command runs. */
static exit_status report_run(session *work, record *recorded, unseen_search *search,
                              const int *ended)
{
    job whole = new_job(work);
    const int signal = ended && WIFSIGNALED(*ended) ? WTERMSIG(*ended) : 0;
    if (ended) {
        whole.status = signal ? JOB_KILLED + signal : WEXITSTATUS(*ended);
        whole.outcome = whole.status ? JOB_FAILED : JOB_SUCCEEDED;
    }
    job_add_recording(&whole, recorded, search);
    correct_rank(&whole, &work->own);
    const exit_status ours =
        conclude(work, &whole, (job_subject){.action = "run", .signal = signal});
    return whole.status ? (exit_status)whole.status : ours;
}

/* Returns 0, or errno. */
static int start_command(session *work, const string_vec *variables, launch *running)
{
    const cli_options *options = work->options;
    launch_request request = {.command = &options->operands,
                              .settings = variables,
                              .reports_on_stderr = work->place.stream == STDERR_FILENO};
    const char *written[] = {work->place.stream < 0 ? work->place.path : NULL,
                             options->write_baseline, options->write_pins};
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (written[i])
            VEC_PUSH(work->memory, &request.written, written[i]);
    const int failure = launch_prepare(work->memory, &request, running);
    if (failure)
        return failure;
    work->pid = running->child.pid;
    output_expect(&work->place, work->pid, &work->own);
    return launch_start(running);
}

static exit_status watch(session *work, record *recorded, const string_vec *variables)
{
    const string_vec *command = &work->options->operands;
    unseen_search search = unseen_begin(work->memory, command);
    launch running;
    const int failure = start_command(work, variables, &running);
    if (failure) {
        cli_error("cannot run %s: %s", command->items[0], strerror(failure));
        return (exit_status)(failure == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
    }
    launch_news news;
    for (long pause = FIRST_PAUSE_MS; (news = launch_wait(&running, pause)) != LAUNCH_ENDED;
         pause += pause < LONGEST_PAUSE_MS ? pause / 4 : 0) {
        unseen_sample(&search, running.child.proc_pid);
        if (news == LAUNCH_STUBBORN)
            report_run(work, recorded, &search, NULL);
    }
    search.pid = work->pid;
    search.last_name = running.last_name;
    const exit_status status = report_run(work, recorded, &search, &running.status);
    /* Once one rank has failed, mpirun kills the others, which may still be writing their reports.
     */
    if (status && work->rank >= 0)
        nanosleep(&(struct timespec){.tv_nsec = LINGER_MS * 1000000L}, NULL);
    if (!work->memory->failed)
        launch_repeat_signal(&running);
    return status;
}

exit_status cli_run(arena *memory, const cli_options *options)
{
    session work;
    if (!begin(memory, options, STDERR_FILENO, &work))
        return EXIT_TROUBLE;
    work.pins = NULL; /* they are applied, and not supposed */
    string_vec variables = {0};
    work.own = origin_find(memory);
    work.rank = work.own.rank;
    if (work.rank == 1 && work.place.stream < 0 && !strstr(options->output, "%r") &&
        !strstr(options->output, "%p"))
        cli_say(MCALOAD_LOG_WARNING,
                "all ranks have %s as the name of their report; put %%r in --output",
                options->output);
    record recorded;
    mcaload_error error;
    exit_status status = EXIT_TROUBLE;
    if (recording_create(memory, &recorded, &error))
        cli_error("%s", error.message);
    else if (add_variables(&work, &recorded, &variables))
        status = watch(&work, &recorded, &variables);
    recording_close(&recorded);
    return status;
}
