#include "cli/output.h"

#include "cli/output_guard.h"
#include "link/world.h"
#include "process/trace.h"
#include "report/baseline.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if the pattern is bad. */
static const char *expand(arena *memory, const char *pattern, long pid, long rank)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text path = {.memory = memory};
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            text_append(&path, at, 1);
        else if (*at == 'h')
            text_add(&path, "%s", host);
        else if (*at == 'p' || *at == 'r')
            text_add(&path, "%ld", *at == 'p' ? pid : rank < 0 ? 0 : rank);
        else
            return NULL;
    }
    return text_string(&path);
}

static bool refuse(const char *path, int number)
{
    cli_trouble("cannot write the report to %s: %s; give another --output", path, strerror(number));
    return false;
}

/* A name such as /dev/stdout means what it means now, even if that is a regular file. */
static bool is_stream(arena *memory, const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 &&
           (!S_ISREG(facts.st_mode) || text_starts(path, "/dev/std") ||
            text_starts(path, "/dev/fd/") ||
            (text_starts(path, "/proc/") && text_ends(path_directory(memory, path), "/fd")));
}

/* What a job prints would go on into a file that no longer has a name. */
static bool spares_job_output(const char *path)
{
    struct stat file, stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &file) == 0 && fstat(descriptor, &stream) == 0 &&
            file.st_dev == stream.st_dev && file.st_ino == stream.st_ino)
            return !cli_trouble("the job's own output goes to %s, and the report would destroy it; "
                                "give another --output, or - for standard output",
                                path);
    return true;
}

static bool is_safe(const output *place)
{
    return guard_report(place->memory, place->options, place->path) &&
           guard_distinct(place->memory, place->options, place->path);
}

static bool prepare_file(output *place, const char *pattern, bool runs_job)
{
    arena *memory = place->memory;
    const char *path = place->path = expand(memory, pattern, getpid(), output_own_rank(memory));
    if (!path)
        return !cli_trouble(
            "--output %s has an unknown %%; use %%h, %%p, %%r, or %%%% for the sign itself",
            pattern);
    if (is_stream(memory, path))
        return guard_distinct(memory, place->options, path) &&
               ((place->stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)) >= 0 ||
                refuse(path, errno));
    place->stream = -1;
    if (!is_safe(place) || (runs_job && !spares_job_output(path)))
        return false;
    const char *directory = path_directory(memory, link_real_path(memory, path));
    /* A directory for each process or rank may be the job's to make. */
    const bool varies = strchr(path_directory(memory, pattern), '%');
    return varies || access(path_join(memory, directory, "."), W_OK | X_OK) == 0 ||
           refuse(path, errno);
}

bool output_prepare(arena *memory, const cli_options *options, int standard, output *place)
{
    /* Only a job's report goes to standard error, since the job has standard output. */
    const bool runs_job = standard == STDERR_FILENO;
    *place = (output){.memory = memory,
                      .options = options,
                      .stream = standard,
                      .path = runs_job && !options->output ? "standard error" : "standard output"};
    mcaload_error error;
    if (options->write_baseline && baseline_check_place(memory, options->write_baseline, &error))
        return !cli_trouble("%s", error.message);
    if (options->output && !text_equal(options->output, "-"))
        return prepare_file(place, options->output, runs_job);
    return guard_distinct(memory, options, NULL) &&
           (!options->output || (place->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) >= 0 ||
            refuse(place->path, errno));
}

int output_begin(output *place, long pid, long rank)
{
    if (place->stream >= 0)
        return place->stream;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    /* Only now is the name certain, and a job may have made a file of it meanwhile. */
    place->path = expand(place->memory, place->options->output, pid, rank);
    if (!is_safe(place))
        return -1;
    place->path = link_real_path(place->memory, place->path);
    place->draft_path =
        text_format(place->memory, "%s/.mcaload.%s.%ld", path_directory(place->memory, place->path),
                    host, (long)getpid());
    struct stat old;
    place->draft = open(place->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (place->draft < 0)
        refuse(place->path, errno);
    else if (stat(place->path, &old) == 0)
        fchmod(place->draft, old.st_mode & 0777);
    return place->draft;
}

bool output_end(output *place, bool written)
{
    int number = written ? 0 : errno ? errno : EIO;
    if (place->stream < 0) {
        if (close(place->draft) != 0 && !number)
            number = errno;
        if (!number && rename(place->draft_path, place->path) != 0)
            number = errno;
        if (number)
            unlink(place->draft_path);
    }
    return !number || refuse(place->path, number);
}

bool output_write(output *place, long pid, long rank, const text *report)
{
    const int descriptor = output_begin(place, pid, rank);
    size_t done = 0;
    while (descriptor >= 0 && done < report->length) {
        const ssize_t count = write(descriptor, report->bytes + done, report->length - done);
        if (count < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (count < 0)
            break;
        done += count > 0 ? (size_t)count : 0;
    }
    return descriptor >= 0 && output_end(place, done == report->length);
}

long output_own_rank(arena *memory)
{
    string_vec environment = {0};
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(memory, &environment, *variable);
    return trace_rank(&environment);
}
