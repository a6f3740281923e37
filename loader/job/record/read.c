#include "job/record/read.h"

#include "base/file.h"
#include "base/words.h"
#include "job/record/document.h"

#include <limits.h>

enum {
    MOST_MIB = 128,
    MOST_RANKS = 1 << 22,
    MOST_USES = 1 << 22 /* pairs of a contested name and a user, in one process */
};

#define AGAIN "have it sent again, or write a new one with --record"

static report_rows read_rows(document *in, document_node parent)
{
    report_rows rows = {0};
    DOCUMENT_EACH(item, in, parent, "evidence")
        VEC_PUSH(
            in->memory, &rows,
            (report_row){document_string(in, item, "label"), document_string(in, item, "text")});
    return rows;
}

static void read_evidence(document *in, document_node node, report_finding *finding)
{
    finding->evidence = read_rows(in, node);
    DOCUMENT_EACH(item, in, node, "symbols")
        VEC_PUSH(in->memory, &finding->symbols,
                 (report_symbol){document_string(in, item, "name"),
                                 document_string_or_null(in, item, "version"),
                                 document_string_or_null(in, item, "kind"),
                                 document_string_or_null(in, item, "demangled")});
    DOCUMENT_EACH(item, in, node, "relations")
        VEC_PUSH(in->memory, &finding->relations,
                 (report_relation){document_string(in, item, "user"),
                                   document_string(in, item, "meant"),
                                   document_string(in, item, "landed")});
    DOCUMENT_EACH(item, in, node, "via")
        VEC_PUSH(in->memory, &finding->chains, document_strings(in, item, NULL));
}

static report_finding read_finding(document *in, document_node node, const char *or_pin)
{
    const char *const severities[] = {
        [MCALOAD_SEVERITY_NOTE] = words_severity(MCALOAD_SEVERITY_NOTE),
        [MCALOAD_SEVERITY_WARNING] = words_severity(MCALOAD_SEVERITY_WARNING),
        [MCALOAD_SEVERITY_ERROR] = words_severity(MCALOAD_SEVERITY_ERROR)};
    report_finding finding = {.key = document_string(in, node, "key"),
                              .rule = document_string(in, node, "rule"),
                              .summary = document_string(in, node, "about"),
                              .severity = (mcaload_severity)document_choice(
                                  in, node, "severity", severities, COUNT_OF(severities)),
                              .observed = document_bool(in, node, "observed"),
                              .modes = document_strings(in, node, "modes"),
                              .files = document_strings(in, node, "files"),
                              .plugins = document_strings(in, node, "plugins"),
                              .culprits = document_strings(in, node, "culprits"),
                              .headline = document_string(in, node, "message"),
                              .when = document_string(in, node, "when"),
                              .avoid = document_string(in, node, "avoid"),
                              .or_pin = or_pin,
                              .fix = document_string(in, node, "fix")};
    const char *comment = or_pin ? TEXT_CONCAT(in->memory, " # ", or_pin) : "";
    if (*comment && text_ends(finding.avoid, comment))
        finding.avoid =
            text_slice(in->memory, finding.avoid, strlen(finding.avoid) - strlen(comment));
    read_evidence(in, node, &finding);
    return finding;
}

static void read_verdict(document *in, document_node words, report *shown)
{
    DOCUMENT_EACH(item, in, in->root, "findings") {
        const report_finding finding = read_finding(
            in, item, document_string_or_null(in, document_item(words, "or_pin", item_at), NULL));
        if (shown->findings.count &&
            finding.severity > shown->findings.items[shown->findings.count - 1].severity)
            document_refuse(in, "severity");
        if (VEC_PUSH(in->memory, &shown->findings, finding))
            shown->counts[finding.severity]++;
    }
    DOCUMENT_EACH(item, in, in->root, "stale")
        VEC_PUSH(in->memory, &shown->stale,
                 (report_stale){(size_t)document_number(in, item, "line", LONG_MAX),
                                document_string(in, item, "entry")});
    DOCUMENT_EACH(item, in, in->root, "stale_pins")
        VEC_PUSH(in->memory, &shown->stale_pins,
                 (report_stale_pin){document_string(in, item, "pins"),
                                    document_string(in, item, "file"),
                                    document_string(in, item, "identity")});
    shown->baseline = shown->stale.count ? document_string(in, words, "baseline") : NULL;
    document_node summary = document_member(in->root, "summary");
    shown->accepted = (size_t)document_number(in, summary, "accepted", LONG_MAX);
    shown->failed = !document_bool(in, summary, "passed");
}

/* Reads what the text of the report needs. */
static report read_report(document *in)
{
    document_node root = in->root, words = document_member(root, "words");
    report shown = {.memory = in->memory,
                    .status = (int)document_number_or_none(in, root, "status", INT_MAX),
                    .signal = document_string_or_null(in, root, "signal"),
                    .conclusion = document_string_or_null(in, root, "conclusion"),
                    .incomplete = document_strings(in, root, "incomplete"),
                    .strict = document_bool(in, words, "strict"),
                    .offer = document_string_or_null(in, words, "offer"),
                    .would_pass.words = document_string_or_null(in, words, "would_pass")};
    DOCUMENT_EACH(item, in, words, "headings")
        VEC_PUSH(in->memory, &shown.headings,
                 (report_heading){document_string(in, item, "message"), read_rows(in, item)});
    DOCUMENT_EACH(item, in, root, "parts") {
        const report_part part = {.judged = (size_t)document_number(in, item, "judged", LONG_MAX),
                                  .directories = document_strings(in, item, "directories")};
        if (!part.judged && !part.directories.count)
            document_refuse(in, "directories");
        VEC_PUSH(in->memory, &shown.parts, part);
    }
    shown.action = shown.parts.count ? "check" : document_string(in, root, "action");
    read_verdict(in, words, &shown);
    return shown;
}

static record_file read_file(document *in, document_node node, long file_count)
{
    record_file file = {
        .path = document_string(in, node, "path"),
        .target = document_string_or_null(in, node, "target"),
        .build = document_string_or_null(in, node, "build"),
        .size = document_number(in, node, "size", LONG_MAX),
        .asker = document_number_or_none(in, node, "asked_by", file_count),
        .found = document_string_or_null(in, node, "found_by"),
        .serves = document_string_or_null(in, node, "serves"),
        .mode = (record_mode)document_choice(in, node, "mode", record_mode_names, RECORD_MODES),
        .opened = document_bool(in, node, "opened"),
        .deepbind = document_bool(in, node, "deepbind")};
    DOCUMENT_EACH(item, in, node, "lost")
        VEC_PUSH(in->memory, &file.lost,
                 (record_copy){document_string(in, item, "path"),
                               document_string_or_null(in, item, "build"),
                               document_string(in, item, "found_by")});
    return file;
}

static record_indexes read_indexes(document *in, document_node node, const char *key,
                                   long file_count)
{
    record_indexes indexes = {0};
    DOCUMENT_EACH(item, in, node, key)
        VEC_PUSH(in->memory, &indexes, document_number(in, item, NULL, file_count));
    return indexes;
}

static void read_contests(document *in, document_node node, record_process *each)
{
    const long file_count = (long)each->files.count;
    size_t uses = 0;
    DOCUMENT_EACH(item, in, node, "contested") {
        record_contest contest = {.names = document_strings(in, item, "names"),
                                  .weak = document_bool(in, item, "weak"),
                                  .definers = read_indexes(in, item, "definers", file_count)};
        DOCUMENT_EACH(served, in, item, "served") {
            const record_service service = {document_number(in, served, "by", file_count),
                                            read_indexes(in, served, "users", file_count)};
            uses += service.users.count * contest.names.count;
            VEC_PUSH(in->memory, &contest.services, service);
        }
        VEC_PUSH(in->memory, &each->contests, contest);
    }
    if (uses > MOST_USES)
        document_refuse(in, "contested");
}

static record_process read_process(document *in, document_node node)
{
    record_process each = {.program = document_string(in, node, "program"),
                           .stuck = document_string_or_null(in, node, "stuck_in")};
    DOCUMENT_EACH(item, in, node, "variables")
        VEC_PUSH(in->memory, &each.settings,
                 (record_setting){document_string(in, item, "name"),
                                  document_string_or_null(in, item, "value")});
    record_sort_settings(&each.settings);
    const size_t file_count = document_length(in, node, "files");
    VEC_RESERVE(in->memory, &each.files, file_count);
    DOCUMENT_EACH(item, in, node, "files")
        VEC_PUSH(in->memory, &each.files, read_file(in, item, (long)file_count));

    DOCUMENT_EACH(item, in, node, "failed_loads")
        VEC_PUSH(in->memory, &each.failures,
                 (record_failure){document_string(in, item, "name"),
                                  document_number_or_none(in, item, "asked_by", (long)file_count),
                                  document_string_or_null(in, item, "missing"),
                                  document_string_or_null(in, item, "cause")});
    read_contests(in, node, &each);
    return each;
}

static record read_whole(document *in)
{
    document_node root = in->root;
    const long rank_count = document_number_or_none(in, root, "rank_count", INT_MAX);
    record whole = {.rank = document_number_or_none(in, root, "rank", INT_MAX),
                    .rank_count = rank_count < 0 || rank_count > MOST_RANKS ? 0 : rank_count,
                    .job = document_string_or_null(in, root, "job"),
                    .end =
                        (record_end)document_choice(in, root, "end", record_end_names, RECORD_ENDS),
                    .shown = read_report(in)};
    whole.rank = whole.rank < MOST_RANKS ? whole.rank : RECORD_NONE;
    for (size_t i = 0; i < RECORD_FACTS; i++)
        whole.facts[i] = document_string_or_null(in, root, record_fact_names[i]);
    if (!document_member(root, "loading"))
        document_refuse(in, "loading");
    DOCUMENT_EACH(item, in, root, "loading")
        VEC_PUSH(in->memory, &whole.processes, read_process(in, item));
    return whole;
}

static record_reading read_document(document *in, const char *name, record *whole,
                                    mcaload_error *error)
{
    if (in->root && !document_member(in->root, RECORD_MEMBER)) {
        error_write(error, "%s is %s, and no record; write one with --record", name,
                    document_member(in->root, "schema") ? "a report of --json"
                                                        : "JSON of another kind");
        return RECORD_FOREIGN;
    }
    const long format = document_number(in, in->root, RECORD_MEMBER, LONG_MAX);
    if (format > RECORD_FORMAT) {
        error_write(error,
                    "%s is a record of format %ld, and this mcaload reads only format %d; use a "
                    "later release",
                    name, format, RECORD_FORMAT);
        return RECORD_UNREADABLE;
    }
    if (format < 1)
        document_refuse(in, RECORD_MEMBER);
    *whole = read_whole(in);
    if (in->memory->failed)
        error_write(error, "%s cannot be read: out of memory", name);
    else if (in->damage)
        error_write(error, "%s is damaged: %s; " AGAIN, name, in->damage);
    return in->damage || in->memory->failed ? RECORD_UNREADABLE : RECORD_READ;
}

record_reading record_parse(arena *memory, const char *name, const char *bytes, size_t size,
                            record *whole, mcaload_error *error)
{
    document in;
    document_parse(memory, bytes, size, &in);
    record_reading result = read_document(&in, name, whole, error);
    if (!in.root && (!size || bytes[strspn(bytes, " \t\r\n")] != '{')) {
        error_write(error, "%s is %s; " AGAIN, name,
                    size ? "no record, since it does not start as JSON does" : "empty");
        result = RECORD_NO_JSON;
    }
    document_end(&in);
    return result;
}

record_reading record_read(arena *memory, const char *path, record *whole, mcaload_error *error)
{
    arena scratch = {0};
    const file_content content = file_read_text(&scratch, path, (size_t)MOST_MIB << 20);
    record_reading result = content.error == FILE_NOT_TEXT || content.error == FILE_TOO_LARGE ||
                                    content.error == FILE_NOT_REGULAR || content.error == EISDIR
                                ? RECORD_NO_JSON
                                : RECORD_UNREADABLE;
    if (content.error == FILE_TOO_LARGE)
        error_write(
            error,
            "%s has more than the %d MiB that a record may have; record a smaller part of the work",
            path, MOST_MIB);
    else if (content.error == FILE_NOT_TEXT)
        error_write(error,
                    "%s holds NUL bytes, so it is no record as it stands; unpack it if it is "
                    "compressed, or save it as UTF-8",
                    path);
    else if (content.error)
        error_write(error,
                    "cannot read %s: %s; give a file that --record wrote, or a directory of them",
                    path, file_error_text(&scratch, content.error));
    else
        result = record_parse(memory, path, content.bytes, content.size, whole, error);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return result;
}
