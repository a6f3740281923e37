#include "cli/compare.h"

#include "base/words.h"
#include "cli/output.h"
#include "job/compare/comparison.h"
#include "job/record/document.h"
#include "job/record/read.h"
#include "ldso/machine.h"
#include "report/formats.h"

#include <argz.h>
#include <dirent.h>
#include <errno.h>

enum {
    MOST_MESSAGES = 8, /* that are printed without --verbose */
    MOST_NAMES = 3
};

typedef struct gathering {
    arena *memory;
    const cli_options *options;
    tally counts;
    string_vec messages, unread, passed_over;
} gathering;

static void refuse(gathering *state, const char *path, const char *message)
{
    if (state->options->verbose || state->messages.count < MOST_MESSAGES)
        cli_error("%s", message);
    VEC_PUSH(state->memory, &state->messages, text_copy(state->memory, message));
    VEC_PUSH(state->memory, &state->unread, text_copy(state->memory, path));
}

/* A directory may hold the job's output too, but what is named like a record should be one. */
static void add_file(gathering *state, const char *path, bool is_given, bool by_name)
{
    arena own = {0};
    mcaload_error error = {""};
    record *whole = ARENA_NEW(&own, record);
    const record_reading result =
        whole ? record_read(&own, path, whole, &error) : RECORD_UNREADABLE;
    if (result == RECORD_READ) {
        tally_add(&state->counts, path, by_name, whole, own);
        return;
    }
    state->memory->failed |= own.failed;
    if (result == RECORD_UNREADABLE || is_given ||
        (result == RECORD_NO_JSON && strstr(path_name(path), ".json")))
        refuse(state, path, error.message);
    else
        VEC_PUSH(state->memory, &state->passed_over, text_copy(state->memory, path));
    arena_free(&own);
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Lists the visible names end to end, in a quarter of the memory that scandir takes. Returns 0, or
 * errno. */
static int list_directory(const char *path, char **names, size_t *size)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno;
    int failure = 0;
    for (const struct dirent *entry; !failure && (errno = 0, entry = readdir(directory));)
        failure = entry->d_name[0] == '.' ? 0 : argz_add(names, size, entry->d_name);
    failure = failure ? failure : errno;
    closedir(directory);
    return failure;
}

static void add_listed(gathering *state, const char *path, const char *names, size_t size)
{
    const size_t count = argz_count(names, size);
    char **sorted = calloc(count + 1, sizeof *sorted);
    state->memory->failed |= !sorted;
    if (!sorted)
        return;
    argz_extract(names, size, sorted);
    sort_items(sorted, count, sizeof *sorted, compare_versions);
    for (size_t i = 0; i < count && !state->memory->failed; i++) {
        arena scratch = {0};
        add_file(state, path_join(&scratch, path, sorted[i]), false, false);
        state->memory->failed |= scratch.failed;
        arena_free(&scratch);
    }
    free(sorted);
}

static void add_directory(gathering *state, const char *path)
{
    char *names = NULL;
    size_t size = 0;
    const int failure = list_directory(path, &names, &size);
    const size_t before = state->counts.members.count + state->unread.count;
    add_listed(state, path, names, size);
    free(names);
    if (failure)
        refuse(state, path,
               text_format(state->memory, "cannot list %s: %s; give a directory that you may read",
                           path, strerror(failure)));
    else if (state->counts.members.count + state->unread.count == before)
        refuse(state, path,
               text_format(state->memory,
                           "%s holds no record; give the directory that --record wrote into",
                           path));
}

static void add_row(report *shown, const char *label, const string_vec *paths, const char *why)
{
    if (paths->count && shown->headings.count)
        VEC_PUSH(
            shown->memory, &shown->headings.items->rows,
            (report_row){label, text_format(shown->memory, "%s%s",
                                            words_list(shown->memory, paths,
                                                       shown->verbose ? paths->count : MOST_NAMES),
                                            why)});
}

static exit_status compare(gathering *state, output *place)
{
    const string_vec *operands = &state->options->operands;
    bool has_directory = false;
    VEC_EACH(path, operands)
        has_directory |= machine_has_directory(&(machine){0}, *path);
    VEC_EACH(path, operands) {
        if (machine_has_directory(&(machine){0}, *path))
            add_directory(state, *path);
        else /* Two files may be any two ranks, and the user knows them by their names. */
            add_file(state, *path, true, !has_directory && operands->count == 2);
    }
    if (!state->counts.members.count || state->memory->failed)
        return EXIT_TROUBLE;
    report shown = comparison_report(&state->counts,
                                     (comparison_style){state->options->strict, has_directory});
    shown.comparison.unreadable = state->messages;
    add_row(&shown, "unread", &state->unread, "");
    add_row(&shown, "ignored", &state->passed_over, ", as no record");
    if (!output_report(place, shown))
        return EXIT_TROUBLE;
    return shown.failed ? EXIT_FINDINGS : state->unread.count ? EXIT_TROUBLE : EXIT_CLEAN;
}

exit_status cli_compare(arena *memory, const cli_options *options)
{
    mcaload_error error;
    output place;
    if (document_open_library(&error))
        return cli_fail(memory, &error);
    if (!output_prepare(memory, options, false, &place))
        return EXIT_TROUBLE;
    gathering state = {memory, options,
                       .counts.members = {.memory = memory,
                                          .verbose = options->verbose,
                                          .lists_ranks = options->format->is_document}};
    const exit_status status = compare(&state, &place);
    tally_free(&state.counts);
    return status;
}
