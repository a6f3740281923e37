#include "report/outcomes.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/words.h"

#include <inttypes.h>

#define SAY(...) text_format(shown->memory, __VA_ARGS__)

enum {
    MOST_CHAINS = 3
};

/* Adds an outcome that is no finding. `subject` tells it from others of its rule. */
static void add(outcomes *all, const report *shown, const char *subject, outcome made)
{
    const char *identity = SAY("%s %s", made.rule, subject);
    made.key = SAY("%016" PRIx64, hash_fnv(HASH_FNV_START, identity, strlen(identity)));
    VEC_PUSH(shown->memory, &all->list, made);
}

static report_rows rows_of(const report *shown, const report_finding *finding)
{
    arena *memory = shown->memory;
    report_rows rows = {0};
    VEC_EACH(row, &finding->evidence)
        VEC_PUSH(memory, &rows, *row);
    for (size_t i = 0; i < finding->chains.count; i++) {
        const bool is_cut = i == MOST_CHAINS && !shown->verbose;
        VEC_PUSH(memory, &rows,
                 (report_row){"via", is_cut
                                         ? SAY("and %zu more", finding->chains.count - i)
                                         : words_join(memory, &finding->chains.items[i], " -> ")});
        if (is_cut)
            break;
    }
    const report_row advice[] = {{"milder", finding->milder ? finding->milder->name : NULL},
                                 {"when", finding->when},
                                 {"avoid", finding->avoid},
                                 {"", finding->or_pin},
                                 {"fix", finding->fix}};
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (advice[i].text)
            VEC_PUSH(memory, &rows, advice[i]);
    return rows;
}

static mcaload_severity level_of(const report *shown, mcaload_severity severity)
{
    if (severity == MCALOAD_SEVERITY_NOTE)
        return severity;
    /* The findings of a cure are those of its first run, and do not decide the status. */
    return !shown->cure.verdict && (shown->strict || severity == MCALOAD_SEVERITY_ERROR)
               ? MCALOAD_SEVERITY_ERROR
               : MCALOAD_SEVERITY_WARNING;
}

static void add_findings(outcomes *all, const report *shown)
{
    VEC_EACH(finding, &shown->findings)
        VEC_PUSH(shown->memory, &all->list,
                 (outcome){.rule = finding->rule,
                           .summary = finding->summary,
                           .key = finding->key,
                           .headline = finding->holders ? SAY("%s, in %s", finding->headline,
                                                              finding->holders->name)
                                                        : finding->headline,
                           .rows = rows_of(shown, finding),
                           .level = level_of(shown, finding->severity),
                           .path = finding->files.count ? finding->files.items[0] : NULL,
                           .finding = finding});
}

static void add_troubles(outcomes *all, const report *shown, const string_vec *messages)
{
    VEC_EACH(message, messages)
        add(all, shown, *message,
            (outcome){.rule = "incomplete",
                      .summary = "Something that should have been judged could not be read.",
                      .headline = SAY("not everything was judged: %s", *message),
                      .level = MCALOAD_SEVERITY_ERROR,
                      .is_trouble = true});
}

static void add_unjudged(outcomes *all, const report *shown)
{
    VEC_EACH(part, &shown->parts) {
        if (part->judged || !part->directories.count)
            continue;
        const char *directory = part->directories.items[0];
        add(all, shown, path_name(directory),
            (outcome){.rule = "nothing-judged",
                      .summary = "The lists exclude every plugin of a directory.",
                      .headline =
                          SAY("nothing was judged in %s: every plugin is excluded", directory),
                      .level = level_of(shown, MCALOAD_SEVERITY_WARNING),
                      .path = directory});
    }
}

static void add_stale(outcomes *all, const report *shown)
{
    VEC_EACH(stale, &shown->stale)
        add(all, shown, stale->entry,
            (outcome){.rule = "stale-baseline",
                      .summary = "An entry of the baseline is no longer found.",
                      .headline = SAY("line %zu of %s is no longer found: %s", stale->line,
                                      shown->baseline, stale->entry),
                      .level = MCALOAD_SEVERITY_NOTE,
                      .path = shown->baseline});
    VEC_EACH(stale, &shown->stale_pins)
        add(all, shown, stale->name,
            (outcome){.rule = "stale-pins",
                      .summary = "Pins name a build that another has replaced, and do nothing.",
                      .headline =
                          SAY("%s has pins for another build of %s", stale->source, stale->name),
                      .level = MCALOAD_SEVERITY_NOTE,
                      .path = stale->source});
}

static void add_job(outcomes *all, const report *shown)
{
    const char *program = shown->groups.count ? shown->groups.items->program : NULL;
    if (shown->cure.verdict)
        add(all, shown, "",
            (outcome){.rule = "cure",
                      .summary = "The result of the search for a change that makes a job succeed.",
                      .headline = shown->cure.words.line,
                      .rows = shown->cure.words.rows,
                      .level = shown->failed ? MCALOAD_SEVERITY_ERROR : MCALOAD_SEVERITY_NOTE,
                      .path = program});
    /* A job that was told to end has no status yet, but has the offer of a cure. */
    if (!text_equal(shown->action, "run") || (shown->status <= 0 && !shown->offer))
        return;
    const char *line = shown->headings.count ? shown->headings.items->line : "the job failed";
    add(all, shown, "",
        (outcome){.rule = "job-failed",
                  .summary = "The command that was run did not succeed.",
                  .headline = shown->conclusion ? SAY("%s; %s", line, shown->conclusion) : line,
                  .level = MCALOAD_SEVERITY_ERROR,
                  .path = program});
}

/* Adds a difference or a remark. Settings and the order of loading fail no comparison. */
static void add_difference(outcomes *all, const report *shown, const char *kind,
                           const report_members *members, report_heading words)
{
    const bool fails = shown->failed && !text_equal(kind, "setting") && !text_equal(kind, "order");
    add(all, shown, words.line,
        (outcome){.rule = SAY("compare-%s", kind),
                  .summary = "The records that were compared are not alike.",
                  .headline = words.line,
                  .rows = words.rows,
                  .level = fails ? MCALOAD_SEVERITY_ERROR : MCALOAD_SEVERITY_NOTE,
                  .path = members->records.count ? members->records.items[0] : NULL});
}

static void add_comparison(outcomes *all, const report *shown)
{
    VEC_EACH(class, &shown->comparison.classes)
        VEC_EACH(difference, &class->differences)
            add_difference(all, shown, difference->kind, class->members, difference->words);
    VEC_EACH(remark, &shown->comparison.remarks)
        add_difference(all, shown, remark->kind, remark->members,
                       (report_heading){.line = remark->line});
}

outcomes outcomes_list(const report *shown)
{
    arena *memory = shown->memory;
    outcomes all = {.failed = shown->failed};
    add_troubles(&all, shown, &shown->incomplete);
    add_troubles(&all, shown, &shown->comparison.unreadable);
    add_unjudged(&all, shown);
    add_job(&all, shown);
    add_comparison(&all, shown);
    add_findings(&all, shown);
    add_stale(&all, shown);
    map keys = {0};
    const char *cause = NULL;
    VEC_EACH(each, &all.list) {
        size_t *uses = map_obtain(memory, &keys, each->key, strlen(each->key), sizeof *uses, NULL);
        if (uses && ++*uses > 1)
            each->key = SAY("%s.%zu", each->key, *uses);
        all.failed |= each->level == MCALOAD_SEVERITY_ERROR;
        if (!cause && !each->finding && each->level == MCALOAD_SEVERITY_ERROR)
            cause = SAY(" [%s]", each->rule);
    }
    all.verdict = SAY("%s%s: %s, %s, %s%s%s", all.failed ? "failed" : "passed", cause ? cause : "",
                      words_count(memory, shown->counts[MCALOAD_SEVERITY_ERROR], "error"),
                      words_count(memory, shown->counts[MCALOAD_SEVERITY_WARNING], "warning"),
                      words_count(memory, shown->counts[MCALOAD_SEVERITY_NOTE], "note"),
                      shown->accepted ? SAY("; %zu more in the baseline", shown->accepted) : "",
                      shown->cure.verdict ? ", in the first run"
                      : shown->strict     ? ", under --strict"
                                          : "");
    return all;
}

report_headings outcomes_headings(const report *shown)
{
    report_headings all = {0};
    VEC_EACH(prefix, &shown->prefixes)
        VEC_PUSH(shown->memory, &all, prefix->words);
    for (size_t i = 0; i < shown->headings.count; i++)
        if (shown->verbose || i >= shown->parts.count || !shown->parts.items[i].is_detail)
            VEC_PUSH(shown->memory, &all, shown->headings.items[i]);
    return all;
}

const char *outcomes_describe(arena *memory, const char *line, const report_rows *rows)
{
    text out = {.memory = memory};
    text_add(&out, "%s", text_printable(memory, line));
    VEC_EACH(row, rows)
        text_add(&out, "\n%s%s%s", text_printable(memory, row->label), *row->label ? ": " : "",
                 text_printable(memory, row->text));
    return text_string(&out);
}
