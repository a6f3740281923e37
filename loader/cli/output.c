#include "cli/output.h"

#include "cli/command.h"
#include "link/world.h"
#include "process/trace.h"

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
static bool is_stream(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 &&
           (!S_ISREG(facts.st_mode) || text_starts(path, "/dev/std") ||
            text_starts(path, "/dev/fd/") || text_starts(path, "/proc/"));
}

bool output_prepare(arena *memory, const char *pattern, int standard, output *place)
{
    *place = (output){
        .memory = memory, .pattern = pattern, .stream = standard, .path = "standard output"};
    if (!pattern) {
        place->path = standard == STDERR_FILENO ? "standard error" : place->path;
        return true;
    }
    if (text_equal(pattern, "-"))
        return (place->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) >= 0 ||
               refuse(place->path, errno);
    const char *path = place->path = expand(memory, pattern, 0, 0);
    if (!path) {
        cli_trouble("--output %s has an unknown %%; use %%h, %%p, %%r, or %%%% for the sign itself",
                    pattern);
        return false;
    }
    if (is_stream(path))
        return (place->stream = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)) >= 0 ||
               refuse(path, errno);
    place->stream = -1;
    const char *directory = path_directory(memory, link_real_path(memory, path));
    /* A directory for each process or rank may be the job's to make. */
    const bool varies = strchr(path_directory(memory, pattern), '%');
    return varies || access(directory, W_OK | X_OK) == 0 || refuse(path, errno);
}

int output_begin(output *place, long pid, long rank)
{
    if (place->stream >= 0)
        return place->stream;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    place->path = link_real_path(place->memory, expand(place->memory, place->pattern, pid, rank));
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
    int number = written ? 0 : errno;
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
