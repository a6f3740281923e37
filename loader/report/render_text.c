#include "report/render_text.h"

#include "base/words.h"
#include "rules/engine/phrase.h"

#include <string.h>

enum {
    MOST_CHAINS = 3,
    MOST_OF_A_RULE = 8,
    MOST_STALE = 8
};

void report_render_row(text *out, const char *label, const char *words)
{
    enum {
        INDENT = 11,
        WIDTH = 100 - INDENT
    };
    const char *rest = text_printable(out->memory, words);
    do {
        size_t length = strnlen(rest, WIDTH + 1);
        const char *gap = length > WIDTH ? memrchr(rest, ' ', WIDTH + 1) : NULL;
        if (length > WIDTH)
            length = gap && gap > rest ? (size_t)(gap - rest) : 1 + strcspn(rest + 1, " ");
        text_add(out, "  %-*s%.*s\n", INDENT - 2, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
        label = "";
    } while (*rest);
}

const char *report_render(const rules_pass *pass, const rule_finding *finding, bool whole)
{
    arena *memory = pass->memory;
    text out = {.memory = memory};
    text_add(&out, "%s: %s [%s]\n", rule_severity_name(finding->severity),
             text_printable(memory, finding->headline), finding->rule->name);
    if (!whole)
        return text_string(&out);
    const char *previous = NULL;
    VEC_EACH(row, &finding->evidence) {
        report_render_row(&out, text_equal(row->label, previous) ? "" : row->label, row->text);
        previous = row->label;
    }
    const size_t shown = phrase_shown(pass, finding->chains.count, MOST_CHAINS);
    for (size_t i = 0; i < shown; i++) {
        text chain = {.memory = memory};
        VEC_EACH(name, &finding->chains.items[i])
            text_add(&chain, "%s%s", chain.length ? " -> " : "", *name);
        if (i + 1 == shown && shown < finding->chains.count)
            text_add(&chain, ", and %zu more", finding->chains.count - shown);
        report_render_row(&out, i ? "" : "via", text_string(&chain));
    }
    report_render_row(&out, "when", finding->when);
    report_render_row(&out, "avoid", finding->avoid);
    if (finding->or_pin)
        report_render_row(&out, "", finding->or_pin);
    report_render_row(&out, "fix", finding->fix);
    return text_string(&out);
}

static void render_finding(text *out, const rules_pass *pass, const rule_finding *finding,
                           bool whole, bool colour)
{
    static const char *const colours[] = {[MCALOAD_SEVERITY_NOTE] = "36",
                                          [MCALOAD_SEVERITY_WARNING] = "33",
                                          [MCALOAD_SEVERITY_ERROR] = "31"};
    const char *lines = report_render(pass, finding, whole);
    const size_t label = colour && *lines ? strlen(rule_severity_name(finding->severity)) + 1 : 0;
    if (label)
        text_add(out, "\033[1;%sm%.*s\033[0m", colours[finding->severity], (int)label, lines);
    text_add(out, "%s", lines + label);
}

void report_render_findings(text *out, const report *shown, bool colour)
{
    const rule_findings *findings = &shown->findings;
    bool after_note = false;
    for (size_t start = 0, end = 0; start < findings->count; start = end) {
        const rule_finding *first = findings->items[start];
        while (end < findings->count && findings->items[end]->rule == first->rule &&
               findings->items[end]->severity == first->severity)
            end++;
        const bool whole = shown->style.verbose || first->severity != MCALOAD_SEVERITY_NOTE;
        const size_t count = phrase_shown(shown->pass, end - start, MOST_OF_A_RULE);
        for (size_t i = 0; i < count; i++) {
            if (whole || !after_note)
                text_add(out, "\n");
            render_finding(out, shown->pass, findings->items[start + i], whole, colour);
            after_note = !whole;
        }
        if (count < end - start)
            text_add(out, "%sand %zu more of [%s], which --verbose shows\n", whole ? "\n" : "",
                     end - start - count, first->rule->name);
    }
}

static void render_stale(text *out, const report *shown, const char *baseline_path)
{
    arena *memory = out->memory;
    const size_t count = shown->stale.count;
    text_add(out, "\nstale: %zu %s of %s no longer found; --write-baseline drops %s\n", count,
             count == 1 ? "entry" : "entries", text_printable(memory, baseline_path),
             count == 1 ? "it" : "them");
    for (size_t i = 0; i < phrase_shown(shown->pass, count, MOST_STALE); i++)
        text_add(out, "  line %zu: %s\n", shown->stale.items[i]->line,
                 text_printable(memory, shown->stale.items[i]->key));
}

void report_render_summary(text *out, const report *shown, const char *baseline_path)
{
    arena *memory = out->memory;
    const size_t *counts = shown->counts;
    if (shown->stale.count)
        render_stale(out, shown, baseline_path);
    text_add(out, "\n%s, %s, %s", words_count(memory, counts[MCALOAD_SEVERITY_ERROR], "error"),
             words_count(memory, counts[MCALOAD_SEVERITY_WARNING], "warning"),
             words_count(memory, counts[MCALOAD_SEVERITY_NOTE], "note"));
    if (counts[MCALOAD_SEVERITY_NOTE] && !shown->style.verbose)
        text_add(out, " (--verbose explains notes)");
    if (shown->accepted)
        text_add(out, "; %zu more accepted by the baseline", shown->accepted);
    if (shown->style.strict && counts[MCALOAD_SEVERITY_WARNING])
        text_add(out, "; warnings fail under --strict");
    text_add(out, "\n");
}
