#include "report/render_text.h"

#include "base/words.h"
#include "report/outcomes.h"

#include <inttypes.h>

#define SAY(...) text_format(out->memory, __VA_ARGS__)

enum {
    MOST_CHAINS = 3,
    MOST_OF_A_RULE = 8,
    MOST_STALE = 8,
    MOST_IN_BRIEF = 12,  /* errors and warnings of a check of several hosts */
    TWO_SCREENS = 80,    /* lines */
    MOST_JOB_LINES = 30, /* of a job's findings that are shown in full; the first always is */
    MOST_JOB_HEADLINES = 6,
    MOST_DIFFERENCE_LINES = 10, /* after which a comparison gives only headlines */
    MOST_DIFFERENCES = 6,
    MOST_CLASSES = 5,
    MOST_REMARKS = 6
};

/* Returns how many of a list to show: at most `most`, unless the report is verbose. */
static size_t count_shown(const report *shown, size_t count, size_t most)
{
    return shown->verbose || count <= most ? count : most;
}

/* Adds one line, made printable. */
PRINTF_LIKE(2, 3) static void add_line(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = text_vformat(out->memory, format, arguments);
    va_end(arguments);
    text_add(out, "%s\n", text_printable(out->memory, line));
}

/* Returns the length of the first word. What shell_quote() has quoted may hold spaces. */
static size_t measure_word(const char *word)
{
    size_t length = 0;
    for (bool may_quote = true; word[length] && word[length] != ' '; length++) {
        const char *end =
            may_quote && word[length] == '\'' ? strchr(word + length + 1, '\'') : NULL;
        while (end && text_starts(end, "'\\''"))
            end = strchr(end + strlen("'\\''"), '\'');
        length = end ? (size_t)(end - word) : length;
        may_quote = word[length] == '=';
    }
    return length;
}

/* Returns the length of the first words that must share a line, so that they can be pasted: an
 * option with its operand, or else one word. */
static size_t measure_unbroken(const char *words)
{
    const size_t length = measure_word(words);
    const bool has_operand = text_starts(words, "--") && words[length] &&
                             !strchr(",;:)", words[length - 1]) && words[length + 1] != '-';
    return has_operand ? length + 1 + measure_word(words + length + 1) : length;
}

/* Returns how much of the words goes on one line. A first word that is too long is kept whole. */
static size_t measure_line(const char *words, size_t width)
{
    size_t length = measure_unbroken(words);
    while (words[length]) {
        const size_t longer = length + 1 + measure_unbroken(words + length + 1);
        if (length && longer > width)
            break;
        length = longer;
    }
    return length;
}

/* Adds an indented, labelled and wrapped row, made printable. A command is not wrapped. */
static void add_row(text *out, const char *label, const char *words)
{
    enum {
        INDENT = 11,
        WIDTH = 100 - INDENT
    };
    const char *rest = text_printable(out->memory, words);
    const bool is_command = text_starts(rest, "export ") || text_starts(rest, "mcaload --");
    label = text_printable(out->memory, label);
    do {
        const size_t length = is_command ? strlen(rest) : measure_line(rest, WIDTH);
        text_add(out, "  %-*s%.*s\n", INDENT - 2, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
        label = "";
    } while (*rest);
}

static void add_headline(text *out, const report_finding *finding, bool colour)
{
    static const char *const colours[] = {[MCALOAD_SEVERITY_NOTE] = "\033[1;36m",
                                          [MCALOAD_SEVERITY_WARNING] = "\033[1;33m",
                                          [MCALOAD_SEVERITY_ERROR] = "\033[1;31m"};
    text_add(out, "%s%s:%s ", colour ? colours[finding->severity] : "",
             words_severity(finding->severity), colour ? "\033[0m" : "");
    add_line(out, "%s [%s]%s%s", finding->headline, finding->rule,
             finding->holders ? SAY(", in %s", finding->holders->name) : "",
             finding->milder ? SAY("; milder in %s", finding->milder->name) : "");
}

static void add_rows(text *out, const report_rows *rows)
{
    const char *previous = NULL;
    VEC_EACH(row, rows) {
        add_row(out, text_equal(row->label, previous) ? "" : row->label, row->text);
        previous = row->label;
    }
}

static void add_details(text *out, const report *shown, const report_finding *finding)
{
    add_rows(out, &finding->evidence);
    const size_t count = count_shown(shown, finding->chains.count, MOST_CHAINS);
    for (size_t i = 0; i < count; i++) {
        const char *chain = words_join(out->memory, &finding->chains.items[i], " -> ");
        if (i + 1 == count && count < finding->chains.count)
            chain = SAY("%s, and %zu more", chain, finding->chains.count - count);
        add_row(out, i ? "" : "via", chain);
    }
    add_row(out, "when", finding->when);
    add_row(out, "avoid", finding->avoid);
    if (finding->or_pin)
        add_row(out, "", finding->or_pin);
    add_row(out, "fix", finding->fix);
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
        const size_t count = count_shown(shown, end - start, MOST_OF_A_RULE);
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

/* Adds the gravest finding in full, then the headline and `avoid` of each error and warning. */
static void add_check_in_brief(text *out, const report *shown)
{
    add_findings(out, shown, 1);
    text_add(out, "\n");
    const size_t grave = shown->findings.count - shown->counts[MCALOAD_SEVERITY_NOTE];
    for (size_t i = 1; i < grave && i <= MOST_IN_BRIEF; i++) {
        add_headline(out, &shown->findings.items[i], false);
        VEC_EACH(row, &shown->findings.items[i].evidence)
            if (text_equal(row->label, "breaks") || text_equal(row->label, "owner"))
                add_row(out, row->label, row->text);
        add_row(out, "avoid", shown->findings.items[i].avoid);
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
            findings[full].severity < findings->severity || (full && lines > MOST_JOB_LINES) ||
            (findings->holders && (full || findings->severity < MCALOAD_SEVERITY_ERROR)))
            break;
    }
    add_findings(out, shown, full);
    /* A note that all records have tells none of them apart. */
    size_t left = shown->findings.count - full;
    while (left && findings[full + left - 1].is_in_all &&
           findings[full + left - 1].severity == MCALOAD_SEVERITY_NOTE)
        left--;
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
    add_line(out, "stale: %zu %s of %s no longer found; --write-baseline drops %s", count,
             count == 1 ? "entry" : "entries", shown->baseline, count == 1 ? "it" : "them");
    for (size_t i = 0; i < count_shown(shown, count, MOST_STALE); i++)
        add_line(out, "  line %zu: %s", shown->stale.items[i].line, shown->stale.items[i].entry);
}

static const char *count_findings(const report *shown)
{
    arena *memory = shown->memory;
    const size_t *counts = shown->counts;
    return text_format(memory, "%s, %s, %s",
                       words_count(memory, counts[MCALOAD_SEVERITY_ERROR], "error"),
                       words_count(memory, counts[MCALOAD_SEVERITY_WARNING], "warning"),
                       words_count(memory, counts[MCALOAD_SEVERITY_NOTE], "note"));
}

static void add_verdict(text *out, const report *shown)
{
    const size_t *counts = shown->counts;
    text_add(out, "\n%s", count_findings(shown));
    if (counts[MCALOAD_SEVERITY_NOTE] && !shown->verbose)
        text_add(out, " (--verbose explains notes)");
    if (shown->accepted)
        text_add(out, "; %zu more accepted by the baseline", shown->accepted);
    if (shown->strict && counts[MCALOAD_SEVERITY_WARNING])
        text_add(out, "; warnings fail under --strict");
    if (counts[MCALOAD_SEVERITY_ERROR] || counts[MCALOAD_SEVERITY_WARNING])
        text_add(out, "; see mcaload --explain RULE");
    text_add(out, "\n");
    VEC_EACH(part, &shown->parts)
        if (!part->judged)
            add_line(out, "NOTHING WAS JUDGED in %s: every plugin is excluded%s",
                     part->directories.items[0],
                     shown->strict ? ", which fails under --strict" : "");
    VEC_EACH(gap, &shown->incomplete)
        add_line(out, "NOT EVERYTHING WAS JUDGED: %s", *gap);
    if (shown->would_pass.words)
        add_line(out, "this would pass with: %s", shown->would_pass.words);
}

static const char *list_some(const report *shown, const string_vec *names)
{
    return words_list(shown->memory, names, count_shown(shown, names->count, 6));
}

static void add_why_library(text *out, const report *shown, const why_library *library)
{
    text_add(out, "\n");
    add_line(out, "why %s",
             library->path ? library->path : SAY("%s was not loaded", library->asked));
    add_row(out, "via", words_join(out->memory, &library->chain, " -> "));
    if (library->path && library->step)
        add_row(out, "found", SAY("by %s", library->step));
    else if (library->path)
        add_row(out, "found",
                library->asked ? SAY("as %s, by a search that leads elsewhere now", library->asked)
                               : "by a dlopen, whose caller and name only --run can see");
    VEC_EACH(row, &library->searched)
        add_row(out, row == library->searched.items ? "searched" : "", *row);
    VEC_EACH(loser, &library->losers)
        add_row(out, loser == library->losers.items ? "lost" : "",
                SAY("%s: %s", loser->path, loser->cause));
    if (library->users.count > 1)
        add_row(out, "users", list_some(shown, &library->users));
}

static void add_why_landing(text *out, const report *shown, const why_landing *landing)
{
    string_vec names = {0};
    VEC_EACH(path, &landing->referrers)
        VEC_PUSH(out->memory, &names, path_name(*path));
    add_row(out, "wins",
            SAY("%s, for %s (%s%s%s)", landing->winner ? landing->winner : "nothing",
                list_some(shown, &names), landing->observed ? "observed" : "predicted",
                landing->condition ? ", " : "", landing->condition ? landing->condition : ""));
}

static void add_why_symbol(text *out, const report *shown, const why_answer *answer)
{
    text_add(out, "\nwhy %s\n", text_printable(out->memory, answer->name));
    VEC_EACH(definer, &answer->definers)
        add_row(out, definer == answer->definers.items ? "defined" : "",
                SAY("%s: %s of %" PRIu64 " bytes%s%s", definer->path, definer->kind, definer->size,
                    definer->version ? ", version " : "",
                    definer->version ? definer->version : ""));
    if (!answer->definers.count)
        add_row(out, "defined", "nowhere");
    VEC_EACH(landing, &answer->landings)
        add_why_landing(out, shown, *landing);
    if (!answer->landings.count)
        add_row(out, "wins", "no file refers to it; dlsym may");
}

static void add_why(text *out, const report *shown)
{
    const why_answer *answer = &shown->why;
    VEC_EACH(library, &answer->libraries)
        add_why_library(out, shown, *library);
    if (answer->definers.count || answer->landings.count)
        add_why_symbol(out, shown, answer);
    else if (answer->name && !answer->libraries.count)
        text_add(out,
                 "\nwhy %s: no library has that name, and none defines or uses such a symbol%s\n",
                 text_printable(out->memory, answer->name),
                 strpbrk(answer->name, ":(") ? "; give a C++ name mangled" : "");
}

static void add_heading(text *out, const report_heading *heading)
{
    add_line(out, "%s", heading->line);
    add_rows(out, &heading->rows);
}

/* Adds the differences in full until the text has that many lines, and then by their headlines. */
static void add_differences(text *out, const report *shown, const report_class *class,
                            size_t full_until)
{
    const size_t most = shown->comparison.classes.count > 2 ? 1 : MOST_DIFFERENCES;
    const size_t count = count_shown(shown, class->differences.count, most);
    for (size_t i = 0; i < count; i++) {
        const report_difference *difference = &class->differences.items[i];
        add_line(out, "%s: %s", difference->kind, difference->words.line);
        if (shown->verbose || count_lines(text_string(out)) < full_until)
            add_rows(out, &difference->words.rows);
    }
    if (count < class->differences.count)
        text_add(out, "and %zu more, which --verbose shows\n", class->differences.count - count);
}

static void add_comparison(text *out, const report *shown)
{
    const report_comparison *comparison = &shown->comparison;
    const size_t full_until = count_lines(text_string(out)) + MOST_DIFFERENCE_LINES;
    const size_t classes = count_shown(shown, comparison->classes.count, 1 + MOST_CLASSES);
    for (size_t i = 1; i < classes; i++) {
        const report_class *class = &comparison->classes.items[i];
        const bool in_full = shown->verbose || count_lines(text_string(out)) < full_until;
        text_add(out, "%s", in_full && class->differences.count ? "\n" : "");
        if (class->line)
            add_line(out, "%s", class->line);
        if (in_full)
            add_differences(out, shown, class, full_until);
    }
    if (classes < comparison->classes.count)
        text_add(out, "and %zu more classes, which --verbose shows\n",
                 comparison->classes.count - classes);
    const size_t remarks = count_shown(shown, comparison->remarks.count, MOST_REMARKS);
    text_add(out, "%s", remarks ? "\n" : "");
    for (size_t i = 0; i < remarks; i++)
        add_line(out, "%s: %s", comparison->remarks.items[i].kind,
                 comparison->remarks.items[i].line);
    if (remarks < comparison->remarks.count)
        text_add(out, "and %zu more, which --verbose shows\n", comparison->remarks.count - remarks);
}

static text compose(const report *shown, bool in_brief)
{
    text out = {.memory = shown->memory};
    if (shown->prefixes.count)
        add_line(&out, "%s: %s",
                 shown->incomplete.count ? "INCOMPLETE"
                 : shown->failed         ? "FAILED"
                                         : "passed",
                 count_findings(shown));
    const report_headings headings = outcomes_headings(shown);
    VEC_EACH(heading, &headings)
        add_heading(&out, heading);
    add_comparison(&out, shown);
    if (!in_brief)
        add_findings(&out, shown, shown->findings.count);
    else if (shown->parts.count)
        add_check_in_brief(&out, shown);
    else
        add_job_in_brief(&out, shown);
    if (shown->stale.count)
        add_stale(&out, shown);
    text_add(&out, "%s", shown->stale_pins.count ? "\n" : "");
    VEC_EACH(stale, &shown->stale_pins)
        add_line(&out,
                 "stale: %s has pins for another build of %s, which do nothing; write it again "
                 "with --write-pins",
                 stale->source, stale->name);
    add_verdict(&out, shown);
    return out;
}

void render_text(const report *shown, FILE *stream)
{
    text out = compose(shown, !shown->verbose && !shown->parts.count);
    if (!shown->verbose && (shown->parts.count > 1 || shown->prefixes.count) &&
        shown->findings.count > 1 && count_lines(text_string(&out)) >= TWO_SCREENS)
        out = compose(shown, true);
    add_why(&out, shown);
    if (shown->conclusion)
        add_line(&out, "%s", shown->conclusion);
    if (shown->offer)
        add_line(&out, "%s", shown->offer);
    if (shown->cure.verdict) {
        text_add(&out, "\n");
        add_heading(&out, &shown->cure.words);
    }
    (void)fputs(text_string(&out), stream);
}
