#include "report/render_text.h"

#include "base/words.h"
#include "report/layout.h"
#include "report/render_why.h"

enum {
    MOST_CHAINS = 3,
    MOST_OF_A_RULE = 8,
    MOST_STALE = 8,
    MOST_IN_BRIEF = 12,  /* errors and warnings of a check of several hosts */
    TWO_SCREENS = 80,    /* lines */
    MOST_JOB_LINES = 30, /* of a job's findings that are shown in full; the first always is */
    MOST_JOB_HEADLINES = 6
};

static void add_headline(text *out, const report_finding *finding, bool colour)
{
    static const char *const colours[] = {[MCALOAD_SEVERITY_NOTE] = "\033[1;36m",
                                          [MCALOAD_SEVERITY_WARNING] = "\033[1;33m",
                                          [MCALOAD_SEVERITY_ERROR] = "\033[1;31m"};
    text_add(out, "%s%s:%s ", colour ? colours[finding->severity] : "",
             report_severity_name(finding->severity), colour ? "\033[0m" : "");
    layout_line(out, "%s [%s]", finding->headline, finding->rule);
}

static void add_details(text *out, const report *shown, const report_finding *finding)
{
    const char *previous = NULL;
    VEC_EACH(row, &finding->evidence) {
        layout_row(out, text_equal(row->label, previous) ? "" : row->label, row->text);
        previous = row->label;
    }
    const size_t count = layout_shown(shown, finding->chains.count, MOST_CHAINS);
    for (size_t i = 0; i < count; i++) {
        const char *chain = words_join(out->memory, &finding->chains.items[i], " -> ");
        if (i + 1 == count && count < finding->chains.count)
            chain =
                text_format(out->memory, "%s, and %zu more", chain, finding->chains.count - count);
        layout_row(out, i ? "" : "via", chain);
    }
    layout_row(out, "when", finding->when);
    layout_row(out, "avoid", finding->avoid);
    if (finding->or_pin)
        layout_row(out, "", finding->or_pin);
    layout_row(out, "fix", finding->fix);
}

const char *render_text_finding(const report *shown, const report_finding *finding)
{
    text out = {.memory = shown->memory};
    add_headline(&out, finding, false);
    add_details(&out, shown, finding);
    return text_string(&out);
}

/* Adds the first `total` findings. A note is only its headline, unless the report is verbose. */
static void add_findings(text *out, const report *shown, size_t total)
{
    const report_finding *findings = shown->findings.items;
    bool after_note = false;
    for (size_t start = 0, end = 0; start < total; start = end) {
        const report_finding *first = &findings[start];
        while (end < total && text_equal(findings[end].rule, first->rule) &&
               findings[end].severity == first->severity)
            end++;
        const bool in_full = shown->verbose || first->severity != MCALOAD_SEVERITY_NOTE;
        const size_t count = layout_shown(shown, end - start, MOST_OF_A_RULE);
        for (size_t i = 0; i < count; i++) {
            text_add(out, "%s", in_full || !after_note ? "\n" : "");
            add_headline(out, &first[i], shown->colour);
            if (in_full)
                add_details(out, shown, &first[i]);
            after_note = !in_full;
        }
        if (count < end - start)
            text_add(out, "%sand %zu more of [%s], which --verbose shows\n", in_full ? "\n" : "",
                     end - start - count, first->rule);
    }
}

static size_t count_lines(const char *lines)
{
    size_t count = 0;
    for (; *lines; lines++)
        count += *lines == '\n';
    return count;
}

/* Adds the gravest finding in full, then the headline and the way round of each error and warning.
 */
static void add_check_in_brief(text *out, const report *shown)
{
    add_findings(out, shown, 1);
    text_add(out, "\n");
    const size_t grave = shown->findings.count - shown->counts[MCALOAD_SEVERITY_NOTE];
    for (size_t i = 1; i < grave && i <= MOST_IN_BRIEF; i++) {
        add_headline(out, &shown->findings.items[i], false);
        layout_row(out, "avoid", shown->findings.items[i].avoid);
    }
    if (grave > MOST_IN_BRIEF + 1)
        text_add(out, "and %zu more\n", grave - MOST_IN_BRIEF - 1);
    text_add(out, "this is in brief; check one directory, or give --verbose, for the whole\n");
}

/* Adds the gravest findings in full, as far as they fit a screen, and then some headlines. */
static void add_job_in_brief(text *out, const report *shown)
{
    const report_finding *findings = shown->findings.items;
    size_t full = 0;
    for (size_t lines = 0; full < shown->findings.count; full++) {
        lines += 1 + count_lines(render_text_finding(shown, &findings[full]));
        if (findings[full].severity == MCALOAD_SEVERITY_NOTE ||
            findings[full].severity < findings->severity || (full && lines > MOST_JOB_LINES))
            break;
    }
    add_findings(out, shown, full);
    const size_t left = shown->findings.count - full;
    text_add(out, "%s", left ? "\n" : "");
    for (size_t i = 0; i < left && i < MOST_JOB_HEADLINES; i++)
        add_headline(out, &findings[full + i], false);
    if (left > MOST_JOB_HEADLINES)
        text_add(out, "and %zu more, which --verbose shows\n", left - MOST_JOB_HEADLINES);
}

static void add_stale(text *out, const report *shown)
{
    const size_t count = shown->stale.count;
    text_add(out, "\n");
    layout_line(out, "stale: %zu %s of %s no longer found; --write-baseline drops %s", count,
                count == 1 ? "entry" : "entries", shown->baseline, count == 1 ? "it" : "them");
    for (size_t i = 0; i < layout_shown(shown, count, MOST_STALE); i++)
        layout_line(out, "  line %zu: %s", shown->stale.items[i].line, shown->stale.items[i].entry);
}

static void add_verdict(text *out, const report *shown)
{
    arena *memory = out->memory;
    const size_t *counts = shown->counts;
    text_add(out, "\n%s, %s, %s", words_count(memory, counts[MCALOAD_SEVERITY_ERROR], "error"),
             words_count(memory, counts[MCALOAD_SEVERITY_WARNING], "warning"),
             words_count(memory, counts[MCALOAD_SEVERITY_NOTE], "note"));
    if (counts[MCALOAD_SEVERITY_NOTE] && !shown->verbose)
        text_add(out, " (--verbose explains notes)");
    if (shown->accepted)
        text_add(out, "; %zu more accepted by the baseline", shown->accepted);
    if (shown->strict && counts[MCALOAD_SEVERITY_WARNING])
        text_add(out, "; warnings fail under --strict");
    text_add(out, "\n");
    VEC_EACH(part, &shown->parts)
        if (!part->judged)
            layout_line(out, "NOTHING WAS JUDGED in %s: every plugin is excluded%s",
                        part->directories.items[0],
                        shown->strict ? ", which fails under --strict" : "");
    VEC_EACH(gap, &shown->incomplete)
        layout_line(out, "NOT EVERYTHING WAS JUDGED: %s", *gap);
    if (shown->would_pass.words)
        layout_line(out, "this would pass with: %s", shown->would_pass.words);
}

static text compose(const report *shown, bool in_brief)
{
    text out = {.memory = shown->memory};
    VEC_EACH(heading, &shown->headings) {
        layout_line(&out, "%s", heading->line);
        VEC_EACH(row, &heading->rows)
            layout_row(&out, row->label, row->text);
    }
    if (!in_brief)
        add_findings(&out, shown, shown->findings.count);
    else if (shown->parts.count)
        add_check_in_brief(&out, shown);
    else
        add_job_in_brief(&out, shown);
    if (shown->stale.count)
        add_stale(&out, shown);
    add_verdict(&out, shown);
    return out;
}

void render_text(const report *shown, FILE *stream)
{
    text out = compose(shown, !shown->verbose && !shown->parts.count);
    if (!shown->verbose && shown->parts.count > 1 && shown->findings.count > 1 &&
        count_lines(text_string(&out)) >= TWO_SCREENS)
        out = compose(shown, true);
    render_why(&out, shown);
    (void)fputs(text_string(&out), stream);
}
