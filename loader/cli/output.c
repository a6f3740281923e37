#include "cli/output.h"

#include "base/file.h"
#include "baseline/baseline.h"
#include "cli/output_guard.h"
#include "job/launch/descriptors.h"
#include "ldso/world.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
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
    cli_error("cannot write the report to %s: %s; give another --output", path, strerror(number));
    return false;
}

static bool names_descriptor(arena *memory, const char *path)
{
    const char *directory = path_directory(memory, path);
    return text_starts(path, "/dev/std") || text_equal(directory, "/dev/fd") ||
           (text_starts(path, "/proc/") && text_ends(directory, "/fd"));
}

/* A name such as /dev/stdout means what it means now, even if that is a regular file. */
static bool is_stream(arena *memory, const char *path)
{
    struct stat facts;
    return names_descriptor(memory, path) || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

static int copy_descriptor(int descriptor)
{
    errno = EBADF;
    return descriptors_is_placeholder(descriptor) ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

/* A socket cannot be opened by name, and nor can a descriptor that is closed. */
static int open_stream(arena *memory, const char *path)
{
    const int stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    const bool unopenable = stream < 0 && (errno == ENXIO || errno == EISDIR || errno == ENOENT);
    return unopenable && names_descriptor(memory, path) ? copy_descriptor(descriptors_find(path))
                                                        : stream;
}

/* What a job prints would go on into a file that no longer has a name. */
static bool spares_job_output(const char *path)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (descriptors_is_open_on(descriptor, path))
            return !cli_error("the job's own output goes to %s, and the report would destroy it; "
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
        return !cli_error(
            "--output %s has an unknown %%; use %%h, %%p, %%r, or %%%% for the sign itself",
            pattern);
    if (is_stream(memory, path))
        return guard_distinct(memory, place->options, path) &&
               ((place->stream = open_stream(memory, path)) >= 0 || refuse(path, errno));
    place->stream = -1;
    if (!is_safe(place) || (runs_job && !spares_job_output(path)))
        return false;
    const char *directory = path_directory(memory, file_real_path(memory, path));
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
        return !cli_error("%s", error.message);
    if (options->output && !text_equal(options->output, "-"))
        return prepare_file(place, options->output, runs_job);
    return guard_distinct(memory, options, NULL) &&
           (!options->output || (place->stream = copy_descriptor(STDOUT_FILENO)) >= 0 ||
            refuse(place->path, errno));
}

void output_expect(output *place, long pid, const origin *own)
{
    if (place->stream >= 0)
        return;
    place->claim = (output_claim){.memory = place->memory, .own = *own};
    const char *name = expand(place->memory, place->options->output, pid, own->rank);
    output_claim_begin(&place->claim, file_real_path(place->memory, name));
}

/* Processes in two containers can have one host name and one pid. */
static const char *name_draft(arena *memory, const char *path)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    unsigned long long unique = 0;
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) != sizeof unique)
        unique = (unsigned long long)getpid();
    return text_format(memory, "%s/.mcaload.%s.%llx", path_directory(memory, path), host, unique);
}

int output_begin(output *place, long pid, long rank)
{
    if (place->stream >= 0)
        return place->stream;
    /* Only now is the name certain, and a job may have made a file of it meanwhile. */
    place->path = expand(place->memory, place->options->output, pid, rank);
    if (!is_safe(place))
        return -1;
    place->path = file_real_path(place->memory, place->path);
    place->draft_path = name_draft(place->memory, place->path);
    struct stat old;
    place->draft = open(place->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (place->draft < 0)
        refuse(place->path, errno);
    else if (stat(place->path, &old) == 0)
        fchmod(place->draft, old.st_mode & 0777);
    return place->draft;
}

static bool put_in_place(output *place)
{
    output_claim *claim = &place->claim;
    if (!claim->name)
        return rename(place->draft_path, place->path) == 0;
    const size_t number_before = claim->number;
    const char *taken = output_claim_place(claim, place->draft_path);
    if (taken && claim->number != number_before)
        log_line(&(log_sink){mcaload_log_to_stderr, NULL, MCALOAD_LOG_WARNING}, MCALOAD_LOG_WARNING,
                 "another process has written its report to %s, so this one is in %s", claim->name,
                 taken);
    return taken != NULL;
}

/* A job may run with standard error closed, or outlive its reader, and has not failed for that. */
static bool is_unheard(const output *place, int number)
{
    return place->stream == STDERR_FILENO &&
           (number == EBADF || number == EPIPE || number == EIO || number == ECONNRESET);
}

bool output_end(output *place, bool written)
{
    int number = written ? 0 : errno ? errno : EIO;
    if (place->stream < 0) {
        if (close(place->draft) != 0 && !number)
            number = errno;
        if (!number && !put_in_place(place))
            number = errno;
        if (number)
            unlink(place->draft_path);
    }
    return !number || is_unheard(place, number) || refuse(place->path, number);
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
    return origin_find(memory).rank;
}
