#include "report/render_sarif.h"

#include "base/json.h"
#include "base/map.h"
#include "base/words.h"
#include "report/escape.h"
#include "report/outcomes.h"

#include <mcaload/mcaload.h>

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum {
    MOST_RELATED = 100 /* locations of one result */
};

typedef struct sarif {
    json out;
    arena *memory;
} sarif;

/* Braces would be placeholders. Brackets are escaped only where they could form a link, since a
 * viewer need not take the backslashes out of other text. */
static void write_message(sarif *log, const char *key, const char *printable)
{
    static escape_table plain = {['{'] = "{{", ['}'] = "}}"};
    static escape_table linkless = {
        ['{'] = "{{", ['}'] = "}}", ['['] = "\\[", [']'] = "\\]", ['\\'] = "\\\\"};
    json_begin_object(&log->out, key);
    json_string(&log->out, "text",
                escape_text(log->memory, printable, strstr(printable, "](") ? linkless : plain));
    json_end_object(&log->out);
}

/* Only a path that the user gave, such as the baseline's, may be relative. */
static void write_location(sarif *log, const char *path)
{
    json *out = &log->out;
    const char *uri = escape_path(log->memory, path);
    json_begin_object(out, NULL);
    json_begin_object(out, "physicalLocation");
    json_begin_object(out, "artifactLocation");
    json_string(out, "uri", *path == '/' ? TEXT_CONCAT(log->memory, "file://", uri) : uri);
    json_end_object(out);
    /* A binary has no lines, but GitHub asks for one. */
    json_begin_object(out, "region");
    json_integer(out, "startLine", 1);
    json_end_object(out);
    json_end_object(out);
    json_end_object(out);
}

/* Prefers a plugin, since that is what the project builds, and an alert on a library of the system
 * leads nowhere. GitHub refuses a result with no location at all. */
static const char *choose_location(const outcome *each)
{
    const report_finding *finding = each->finding;
    if (!finding || !finding->plugins.count)
        return each->path && *each->path ? each->path : ".";
    VEC_EACH(path, &finding->files)
        if (is_among(*path, &finding->plugins))
            return *path;
    return finding->plugins.items[0];
}

static void write_finding(sarif *log, const report_finding *finding, const char *location)
{
    json *out = &log->out;
    json_begin_array(out, "relatedLocations");
    for (size_t i = 0; i < finding->files.count && i < MOST_RELATED; i++)
        if (!text_equal(finding->files.items[i], location))
            write_location(log, finding->files.items[i]);
    json_end_array(out);
    json_begin_object(out, "properties");
    json_string(out, "severity", words_severity(finding->severity));
    json_bool(out, "observed", finding->observed);
    json_begin_array(out, "symbols");
    VEC_EACH(symbol, &finding->symbols)
        json_string(out, NULL, symbol->name);
    json_end_array(out);
    json_end_object(out);
}

static void write_result(sarif *log, const outcome *each)
{
    json *out = &log->out;
    const char *location = choose_location(each);
    json_begin_object(out, NULL);
    json_string(out, "ruleId", each->rule);
    json_string(out, "level", words_severity(each->level));
    write_message(
        log, "message",
        outcomes_describe(log->memory, TEXT_CONCAT(log->memory, each->headline, "."), &each->rows));
    json_begin_array(out, "locations");
    write_location(log, location);
    json_end_array(out);
    json_begin_object(out, "fingerprints");
    json_string(out, "mcaloadKey/v1", each->key);
    json_end_object(out);
    /* GitHub reads only this one, and would otherwise hash bytes that change with every build. */
    json_begin_object(out, "partialFingerprints");
    json_string(out, "primaryLocationLineHash", each->key);
    json_end_object(out);
    if (each->finding)
        write_finding(log, each->finding, location);
    json_end_object(out);
}

static void write_tool(sarif *log, const outcomes *all)
{
    json *out = &log->out;
    map written = {0};
    json_begin_object(out, "tool");
    json_begin_object(out, "driver");
    json_string(out, "name", "mcaload");
    json_string(out, "version", mcaload_version());
    json_begin_array(out, "rules");
    VEC_EACH(each, &all->list) {
        if (each->is_trouble || !map_add_string(log->memory, &written, each->rule))
            continue;
        const char *summary = text_printable(log->memory, each->summary);
        json_begin_object(out, NULL);
        json_string(out, "id", each->rule);
        write_message(log, "shortDescription", summary);
        write_message(log, "fullDescription", summary);
        write_message(log, "help", summary);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    json_end_object(out);
}

static void write_invocation(sarif *log, const outcomes *all)
{
    json *out = &log->out;
    bool is_complete = true;
    json_begin_array(out, "invocations");
    json_begin_object(out, NULL);
    json_begin_array(out, "toolExecutionNotifications");
    VEC_EACH(each, &all->list) {
        if (!each->is_trouble)
            continue;
        is_complete = false;
        json_begin_object(out, NULL);
        json_string(out, "level", "error");
        write_message(log, "message", text_printable(log->memory, each->headline));
        json_end_object(out);
    }
    json_end_array(out);
    json_bool(out, "executionSuccessful", is_complete);
    json_end_object(out);
    json_end_array(out);
}

static void write_run(sarif *log, const report *shown)
{
    json *out = &log->out;
    const outcomes all = outcomes_list(shown);
    json_begin_object(out, NULL);
    write_tool(log, &all);
    write_invocation(log, &all);
    json_begin_array(out, "results");
    VEC_EACH(each, &all.list)
        if (!each->is_trouble)
            write_result(log, each);
    json_end_array(out);
    json_begin_object(out, "properties");
    json_string(out, "action", shown->action);
    json_bool(out, "passed", !all.failed);
    json_string(out, "verdict", all.verdict);
    const report_headings headings = outcomes_headings(shown);
    json_begin_array(out, "judged");
    VEC_EACH(heading, &headings)
        json_string(out, NULL, outcomes_describe(shown->memory, heading->line, &heading->rows));
    json_end_array(out);
    json_end_object(out);
    json_end_object(out);
}

void render_sarif(const report *shown, FILE *stream)
{
    sarif log = {.out.stream = stream, .memory = shown->memory};
    json_begin_object(&log.out, NULL);
    json_string(&log.out, "$schema", SCHEMA);
    json_string(&log.out, "version", "2.1.0");
    json_begin_array(&log.out, "runs");
    write_run(&log, shown);
    json_end_array(&log.out);
    json_end_object(&log.out);
}
