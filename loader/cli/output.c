#include "cli/output.h"

#include "base/file.h"
#include "base/replace.h"
#include "cli/output_guard.h"
#include "job/launch/descriptors.h"
#include "report/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const output_kind report_kind = {"--output", "report", .is_record = false};
static const output_kind record_kind = {"--record", "record", .is_record = true};

/* Returns the option's value with each % replaced, or NULL if one is unknown. */
static const char *expand(const output *place)
{
    text path = {.memory = place->memory};
    for (const char *at = place->pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            text_append(&path, at, 1);
        else if (*at == 'h')
            text_add(&path, "%s", place->claim.own.host);
        else if (*at == 'p' || *at == 'r')
            text_add(&path, "%ld", *at == 'p' ? place->pid : place->rank < 0 ? 0 : place->rank);
        else
            return NULL;
    }
    return text_string(&path);
}

static bool refuse(const output *place, int number)
{
    return REFUSE("cannot write the %s to %s: %s; give another %s", place->kind->noun, place->path,
                  strerror(number), place->kind->option);
}

static bool names_descriptor(arena *memory, const char *path)
{
    const char *directory = path_directory(memory, path);
    return text_starts(path, "/dev/std") || text_equal(directory, "/dev/fd") ||
           (text_starts(path, "/proc/") && text_ends(directory, "/fd"));
}

/* Returns whether to write in place. /dev/stdout is a stream even if it leads to a regular file. */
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

/* Refuses the file of the job's own output, which would go on into a file that has no name. */
static bool spares_job_output(const output *place)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (descriptors_is_open_on(descriptor, place->path))
            return REFUSE("the job's own output goes to %s, and the %s would destroy it; "
                          "give another %s, or - for standard output",
                          place->path, place->kind->noun, place->kind->option);
    return true;
}

static const char *named_file(const output *place)
{
    return place && place->pattern && !text_equal(place->pattern, "-") ? place->path : NULL;
}

static bool is_distinct(const output *place)
{
    return place->report ? guard_distinct(place->memory, place->options, named_file(place->report),
                                          named_file(place))
                         : guard_distinct(place->memory, place->options, named_file(place), NULL);
}

static bool is_safe(const output *place)
{
    return guard_report(place->memory, place->options, place->kind, place->path) &&
           is_distinct(place);
}

static bool prepare_file(output *place, bool runs_job)
{
    arena *memory = place->memory;
    const char *pattern = place->pattern, *path = place->path = expand(place);
    if (!path)
        return REFUSE("%s %s has an unknown %%; use %%h, %%p, %%r, or %%%% for the sign itself",
                      place->kind->option, pattern);
    if (is_stream(memory, path))
        return is_distinct(place) &&
               ((place->stream = open_stream(memory, path)) >= 0 || refuse(place, errno));
    place->stream = -1;
    if (!is_safe(place) || (runs_job && !spares_job_output(place)))
        return false;
    const char *directory = path_directory(memory, file_real_path(memory, path));
    /* A directory for each process or rank may be the job's to make. */
    const bool varies = strchr(path_directory(memory, pattern), '%');
    if (!varies && access(path_join(memory, directory, "."), W_OK | X_OK) != 0)
        return refuse(place, errno);
    if (runs_job && place->rank == 1 && !strstr(pattern, "%r") && !strstr(pattern, "%p"))
        cli_say(MCALOAD_LOG_WARNING, "all ranks have %s as the name of their %s; put %%r in %s",
                pattern, place->kind->noun, place->kind->option);
    return true;
}

static bool prepare(output *place, bool runs_job)
{
    if (named_file(place))
        return prepare_file(place, runs_job);
    return is_distinct(place) &&
           (!place->pattern || (place->stream = copy_descriptor(STDOUT_FILENO)) >= 0 ||
            refuse(place, errno));
}

bool output_prepare(arena *memory, const cli_options *options, bool runs_job, output *place)
{
    const origin own = origin_find(memory);
    /* A job's report goes to standard error, since the job has standard output. */
    *place = (output){.memory = memory,
                      .options = options,
                      .kind = &report_kind,
                      .pattern = options->output,
                      .stream = runs_job ? STDERR_FILENO : STDOUT_FILENO,
                      .path = runs_job && !options->output ? "standard error" : "standard output",
                      .pid = getpid(),
                      .rank = own.rank,
                      .claim = {.memory = memory, .own = own}};
    return prepare(place, runs_job);
}

bool output_prepare_record(const output *report_place, bool runs_job, output *place)
{
    *place = *report_place;
    place->kind = &record_kind;
    place->pattern = place->options->record;
    place->report = report_place;
    place->path = "standard output";
    if (!named_file(place) && text_equal(report_place->path, place->path))
        return REFUSE("the report goes to standard output, so the record cannot; give --record a "
                      "file, or the report an --output");
    return prepare(place, runs_job);
}

void output_expect(output *place, long pid)
{
    place->pid = pid;
    if (place->stream < 0)
        output_claim_begin(&place->claim, file_real_path(place->memory, expand(place)));
}

/* A job may run with standard error closed, or outlive its reader, and has not failed for that. */
static bool is_unheard(const output *place, int number)
{
    return place->stream == STDERR_FILENO &&
           (number == EBADF || number == EPIPE || number == EIO || number == ECONNRESET);
}

static bool wants_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(descriptor) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}

/* Writes the report of --run under the first name that is free. Returns 0, or errno. */
static int write_claimed(output *place, const text *content)
{
    output_claim *claim = &place->claim;
    const size_t number_before = claim->number;
    replace_draft draft;
    int error = replace_begin(place->memory, claim->name, content, &draft);
    if (!error)
        error = output_claim_place(claim, draft.path);
    replace_end(&draft);
    if (!error && claim->number != number_before)
        cli_say(MCALOAD_LOG_WARNING, "%s is in %s.other%zu",
                output_claim_is_report(place->memory, claim->name)
                    ? text_format(place->memory,
                                  "another process has written its %s to %s, so this one",
                                  place->kind->noun, claim->name)
                    : text_format(place->memory,
                                  "the job or another process has written to %s, so the %s",
                                  claim->name, place->kind->noun),
                claim->name, claim->number);
    return error;
}

static bool write_rendered(output *place, const text *content)
{
    int error;
    if (place->stream >= 0) {
        error = file_write(place->stream, content);
    } else {
        /* Only now is the name certain, and a job may have made a file of it meanwhile. */
        place->path = expand(place);
        if (!is_safe(place))
            return false;
        error = place->claim.name ? write_claimed(place, content)
                                  : replace_file(place->memory, place->path, content);
    }
    return !error || is_unheard(place, error) || refuse(place, error);
}

/* A file is written again, but a stream is not given the same report twice, nor two documents. */
static bool is_repeat(output *place, const report *shown)
{
    text keys = {.memory = place->memory};
    VEC_EACH(finding, &shown->findings)
        if (finding->severity != MCALOAD_SEVERITY_NOTE)
            text_add(&keys, "%s\n", finding->key);
    const char *before = place->last_keys;
    place->last_keys = text_string(&keys);
    return before && place->stream >= 0 &&
           (place->options->format->is_document || text_equal(before, place->last_keys));
}

bool output_report(output *place, report shown)
{
    if (is_repeat(place, &shown))
        return true;
    text content = {.memory = place->memory};
    shown.colour = place->stream >= 0 && wants_colour(place->stream);
    FILE *stream = place->memory->failed ? NULL : text_open(&content);
    if (stream) {
        place->options->format->render(&shown, stream);
        place->memory->failed |= fclose(stream) != 0;
    }
    return !place->memory->failed && write_rendered(place, &content);
}

bool output_record(output *place, const text *content)
{
    const bool is_second = place->last_keys && place->stream >= 0;
    place->last_keys = "";
    return !place->memory->failed && (is_second || write_rendered(place, content));
}
