#include "report/baseline.h"

#include "base/error.h"
#include "rules/record.h"
#include "rules/table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "mcaload-baseline"
#define REWRITE "write it again with --write-baseline"

enum {
    FORMAT = 1,
    MOST_BYTES = 64 << 20,
    FIELD_COUNT = 4
};

/* Blanks, '#' and backslashes are escaped too, so that a field is one word and reads one way. */
static void add_field(text *line, const char *field)
{
    text_append(line, " ", 1);
    if (!field || !*field)
        text_append(line, "-", 1);
    for (const char *at = field; at && *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '\\' || *at == '#' || text_equal(field, "-"))
            text_add(line, "\\x%02x", (unsigned char)*at);
        else
            text_append(line, at, 1);
}

static void add_key(arena *memory, map *seen, string_vec *keys, const rule_finding *finding,
                    const char *path, const char *subject)
{
    text key = {.memory = memory};
    text_add(&key, "%s", finding->broken->name);
    add_field(&key, path_name(path)); /* no directory, so that the prefix may move */
    add_field(&key, subject);
    if (map_add(memory, seen, text_string(&key), key.length))
        VEC_PUSH(memory, keys, text_string(&key));
}

/* One for each file and subject, so that a new plugin or symbol in an old finding is not hidden. */
static string_vec keys_of(arena *memory, const rule_finding *finding)
{
    string_vec keys = {0};
    map seen = {0};
    VEC_EACH(one, &finding->cases) {
        add_key(memory, &seen, &keys, finding, rule_case_path(one), one->subject);
        GROUP_EACH(member, one->plugins)
            add_key(memory, &seen, &keys, finding, member->newest->path, one->subject);
        if (one->meant.object && one->landed.object) {
            add_key(memory, &seen, &keys, finding, one->meant.object->path, one->subject);
            add_key(memory, &seen, &keys, finding, one->landed.object->path, one->subject);
        }
    }
    return keys;
}

bool baseline_accepts(arena *memory, const baseline *accepted, const rule_finding *finding,
                      string_vec *novel)
{
    if (!accepted->entries.count || finding->severity == MCALOAD_SEVERITY_NOTE)
        return false;
    const string_vec keys = keys_of(memory, finding);
    string_vec missing = {0};
    VEC_EACH(key, &keys) {
        baseline_entry *entry = map_get_string(&accepted->by_key, *key);
        if (entry)
            entry->used = true;
        if (!entry || entry->severity < finding->severity)
            VEC_PUSH(memory, &missing, *key);
    }
    if (missing.count < keys.count)
        *novel = missing;
    return !missing.count;
}

static size_t split_words(arena *memory, const char *line, size_t length,
                          const char *words[FIELD_COUNT])
{
    size_t count = 0;
    for (size_t at = 0; at < length && line[at] != '#'; at++) {
        const size_t start = at;
        while (at < length && !strchr(" \t\r", line[at]))
            at++;
        if (at > start && count++ < FIELD_COUNT)
            words[count - 1] = text_slice(memory, line + start, at - start);
    }
    return count;
}

static mcaload_status parse_header(const char *place, size_t count, const char *const *words,
                                   mcaload_error *error)
{
    if (count != 2 || !text_equal(words[0], MAGIC))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s: this is not a baseline, which starts with \"" MAGIC " %d\"; " REWRITE,
                    place, FORMAT);
    if (!text_equal(words[1], "1"))
        return FAIL(
            error, MCALOAD_ERR_SETTING,
            "%s: mcaload %s reads baselines of format %d, not %s; use a later release, or " REWRITE,
            place, mcaload_version(), FORMAT, words[1]);
    return MCALOAD_OK;
}

static mcaload_status parse_entry(arena *memory, const char *path, size_t line, size_t count,
                                  const char *const *words, baseline *parsed, mcaload_error *error)
{
    const bool is_error = text_equal(words[0], "error");
    if (count != FIELD_COUNT || (!is_error && !text_equal(words[0], "warning")))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s:%zu: an entry is \"error\" or \"warning\", a rule, a file name, and a "
                    "symbol or \"-\"; correct the line, or " REWRITE,
                    path, line);
    if (!rules_named(words[1]))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s:%zu: there is no rule \"%s\"; correct the line, or " REWRITE, path, line,
                    words[1]);
    const char *key = text_format(memory, "%s %s %s", words[1], words[2], words[3]);
    baseline_entry *entry = map_get_string(&parsed->by_key, key);
    if (!entry) {
        if (!(entry = ARENA_NEW(memory, baseline_entry)))
            return FAIL_MEMORY(error);
        *entry = (baseline_entry){.key = key,
                                  .broken = rules_named(words[1]),
                                  .line = line,
                                  .severity = MCALOAD_SEVERITY_WARNING};
        map_put_string(memory, &parsed->by_key, key, entry);
        VEC_PUSH(memory, &parsed->entries, entry);
    }
    entry->severity = is_error ? MCALOAD_SEVERITY_ERROR : entry->severity;
    return MCALOAD_OK;
}

mcaload_status baseline_parse(arena *memory, const char *path, const char *bytes, size_t size,
                              baseline *parsed, mcaload_error *error)
{
    *parsed = (baseline){0};
    if (size && memchr(bytes, 0, size))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8, or " REWRITE,
                    path);
    bool begun = false;
    size_t at = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t line = 1; at < size; line++) {
        const char *end = memchr(bytes + at, '\n', size - at), *words[FIELD_COUNT] = {0};
        const size_t length = end ? (size_t)(end - bytes) - at : size - at;
        const size_t count = split_words(memory, bytes + at, length, words);
        at += length + 1;
        if (!count)
            continue;
        const mcaload_status status =
            begun ? parse_entry(memory, path, line, count, words, parsed, error)
                  : parse_header(text_format(memory, "%s:%zu", path, line), count, words, error);
        if (status || memory->failed)
            return memory->failed ? FAIL_MEMORY(error) : status;
        begun = true;
    }
    return begun ? MCALOAD_OK : parse_header(path, 0, NULL, error);
}

mcaload_status baseline_read(arena *memory, const char *path, baseline *parsed,
                             mcaload_error *error)
{
    elf_source source;
    elf_problem problem;
    if (!elf_source_open(memory, path, &source, &problem))
        return memory->failed
                   ? FAIL_MEMORY(error)
                   : FAIL(error, MCALOAD_ERR_SYSTEM,
                          "the baseline %s %s; --write-baseline makes one", path, problem.cause);
    const unsigned char *bytes =
        source.size <= MOST_BYTES ? elf_source_read(memory, &source, 0, source.size) : NULL;
    elf_source_close(&source);
    if (source.size > MOST_BYTES)
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s is past the limit of %d MiB for a baseline; is it the right file?", path,
                    MOST_BYTES >> 20);
    if (!bytes)
        return memory->failed
                   ? FAIL_MEMORY(error)
                   : FAIL(error, MCALOAD_ERR_SYSTEM,
                          "the baseline %s could not be read to its end; try again", path);
    return baseline_parse(memory, path, (const char *)bytes, source.size, parsed, error);
}

static text compose(arena *memory, const rule_findings *findings)
{
    string_vec lines = {0};
    VEC_EACH(finding, findings) {
        if ((*finding)->severity == MCALOAD_SEVERITY_NOTE)
            continue;
        const string_vec keys = keys_of(memory, *finding);
        VEC_EACH(key, &keys)
            VEC_PUSH(
                memory, &lines,
                text_format(memory, "%s %s\n", rule_severity_name((*finding)->severity), *key));
    }
    VEC_SORT(&lines, text_compare);
    text content = {.memory = memory};
    text_add(&content, MAGIC " %d\n# severity rule file subject\n", FORMAT);
    for (size_t i = 0; i < lines.count; i++)
        if (i == 0 || !text_equal(lines.items[i], lines.items[i - 1]))
            text_add(&content, "%s", lines.items[i]);
    return content;
}

static bool write_all(int descriptor, const text *content)
{
    for (size_t done = 0; done < content->length;) {
        const ssize_t count = write(descriptor, content->bytes + done, content->length - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* These two return 0 or errno. */

static int write_to_device(const char *path, const text *content)
{
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    const int failure =
        fcntl(descriptor, F_SETFL, 0) == 0 && write_all(descriptor, content) ? 0 : errno;
    close(descriptor);
    return failure;
}

static int replace_file(const char *path, const char *draft, const struct stat *old,
                        const text *content)
{
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    const bool written = (!old || fchmod(descriptor, old->st_mode & 0777) == 0) &&
                         write_all(descriptor, content) && fsync(descriptor) == 0;
    int failure = written ? 0 : errno;
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    if (!failure && rename(draft, path) != 0)
        failure = errno;
    if (failure)
        unlink(draft);
    return failure;
}

static bool looks_like_baseline(arena *memory, const char *path)
{
    elf_source source;
    elf_problem problem;
    if (!elf_source_open(memory, path, &source, &problem))
        return false;
    const size_t size = source.size < 4096 ? source.size : 4096;
    const unsigned char *head = elf_source_read(memory, &source, 0, size);
    elf_source_close(&source);
    return !size || (head && !memchr(head, 0, size) && memmem(head, size, MAGIC, strlen(MAGIC)));
}

mcaload_status baseline_write(arena *memory, const char *path, const rule_findings *findings,
                              mcaload_error *error)
{
    const text content = compose(memory, findings);
    const char *real = link_real_path(memory, path); /* a link stays a link */
    const char *draft = text_format(memory, "%s.%ld.tmp", real, (long)getpid());
    struct stat old;
    const bool exists = stat(path, &old) == 0, regular = exists && S_ISREG(old.st_mode);
    const bool foreign = regular && !looks_like_baseline(memory, path);
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (foreign)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "%s exists and is not a baseline; remove it, or choose another name", path);
    const int failure = exists && !regular
                            ? write_to_device(path, &content)
                            : replace_file(real, draft, exists ? &old : NULL, &content);
    char buffer[128];
    if (failure)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "cannot write the baseline %s: %s; any old one is unchanged, so make room or "
                    "choose another place",
                    path, strerror_r(failure, buffer, sizeof buffer));
    return MCALOAD_OK;
}
