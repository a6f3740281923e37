#include "cli/output_guard.h"

#include "audit/pin/format.h"
#include "base/file.h"
#include "base/stored.h"
#include "baseline/format.h"
#include "catalog/index_format.h"
#include "cli/output_claim.h"
#include "job/record/record.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_at(const struct stat *file, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

/* Compares two paths, neither of which need exist yet. A device may be written twice. */
static bool are_one_file(arena *memory, const char *a, const char *b)
{
    struct stat facts;
    if (stat(a, &facts) == 0)
        return S_ISREG(facts.st_mode) && is_at(&facts, b);
    return text_equal(path_name(a), path_name(b)) && stat(path_directory(memory, a), &facts) == 0 &&
           is_at(&facts, path_directory(memory, b));
}

bool guard_distinct(arena *memory, const cli_options *options, const char *report_path,
                    const char *record_path)
{
    const assignment written[] = {{"--output", report_path},
                                  {"--record", record_path},
                                  {"--write-baseline", options->write_baseline},
                                  {"--write-pins", options->write_pins}};
    for (const assignment *a = written; a < written + COUNT_OF(written); a++)
        for (const assignment *b = written; b < a; b++)
            if (a->value && b->value && are_one_file(memory, a->value, b->value))
                return REFUSE("%s and %s both name %s, so one would replace the other; give "
                              "each a file of its own",
                              b->name, a->name, a->value);
    return true;
}

/* A word may be a list of files, an option with its value, or a line for a shell. */
static bool is_named_in(arena *memory, const struct stat *file, const char *words)
{
    const string_vec parts = text_split(memory, words, " \t\n;&|()<>'\"=,:");
    VEC_EACH(part, &parts)
        if (is_at(file, *part))
            return true;
    return is_at(file, words);
}

static bool holds_settings(arena *memory, const cli_options *options, const struct stat *file)
{
    VEC_EACH(given, &options->settings)
        if (is_named_in(memory, file, given->value))
            return true;
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "_MCA_") && is_named_in(memory, file, *variable))
            return true;
    return false;
}

/* Returns the part that the file has in this command, or NULL. */
static const char *role_of(arena *memory, const cli_options *options, const struct stat *file)
{
    const assignment read[] = {{"the file of --baseline", options->baseline},
                               {"the file of --pins", options->pins},
                               {"the file of --preset", options->preset},
                               {"standard input", "/proc/self/fd/0"}};
    for (size_t i = 0; i < COUNT_OF(read); i++)
        if (is_at(file, read[i].value))
            return read[i].name;
    const string_vec *lists[] = {&options->operands, &options->hosts, &options->preloads};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH(word, lists[i])
            if (is_named_in(memory, file, *word))
                return "also an input of this command";
    return holds_settings(memory, options, file) ? "named in a parameter" : NULL;
}

/* Returns the kind of the file, or NULL. Plugins and files of settings are read unnamed. */
static const char *kind_of(arena *memory, const char *path, const char *head)
{
    static const assignment kinds[] = {{"a baseline", BASELINE_MAGIC},
                                       {"a pins file", PIN_FORMAT_NAME},
                                       {"an index", INDEX_MAGIC}};
    if (text_starts(head, ELFMAG))
        return "a program, library or core file";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (stored_has_magic(head, kinds[i].value))
            return kinds[i].name;
    const char *real = file_real_path(memory, path);
    if (text_ends(path, ".so") || text_ends(real, ".so"))
        return "named like a plugin";
    return text_ends(path, ".conf") || text_ends(real, ".conf") ? "named like a file of settings"
                                                                : NULL;
}

bool guard_report(arena *memory, const cli_options *options, const output_kind *kind,
                  const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size)
        return true;
    const char *head = stored_head(memory, path), *what = NULL;
    if (head && !kind->is_record && text_starts(head, "{\n  \"" RECORD_MEMBER "\":")) {
        what = "a record";
    } else if (!output_claim_is_report(memory, path)) {
        /* A report is spared this, so that `--output report -- perf report` can be run again. */
        what = role_of(memory, options, &file);
        what = what ? what : kind_of(memory, path, head ? head : "");
    }
    return !what || REFUSE("%s is %s, and the %s would destroy it; give another %s", path, what,
                           kind->noun, kind->option);
}
