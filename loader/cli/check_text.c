/* The report of --check for a reader. */
#include "cli/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_OF_A_RULE = 8,
    MOST_NAMES = 8
};

static const char *counted(arena *memory, size_t count, const char *noun)
{
    return text_format(memory, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_row(arena *memory, const char *label, const char *words)
{
    text row = {.memory = memory};
    check_render_row(&row, label, words);
    (void)fputs(text_string(&row), stdout);
}

static void print_assumptions(check_outcome *outcome)
{
    static const char *const manners[] = {[MCALOAD_MODE_GLOBAL] = "opened RTLD_GLOBAL",
                                          [MCALOAD_MODE_LOCAL] = "opened RTLD_LOCAL",
                                          [MCALOAD_MODE_NAMESPACE] = "each in a namespace"};
    const check_job *job = &outcome->job;
    const check_analysis *analysis = &outcome->report.analysis;
    text line = {.memory = job->memory};
    string_vec hosts = {0};
    VEC_EACH(root, &job->host_roots)
        VEC_PUSH(job->memory, &hosts, path_name((*root)->path));
    text_add(&line, "checked %s", counted(job->memory, analysis->plugins.count, "plugin"));
    if (job->preset->title)
        text_add(&line, " of %s (preset %s)", job->preset->title, job->preset->name);
    text_add(&line, ", %s in any order, %s%s", manners[job->mode],
             hosts.count ? "host " : "no host given", words_list(analysis, &hosts, MOST_NAMES));
    if (job->request->preloads.count)
        text_add(&line, ", preloading %s",
                 words_list(analysis, &job->request->preloads, MOST_NAMES));
    if (job->world.sysroot)
        text_add(&line, ", for %s under %s", job->world.machine->name, job->world.sysroot);
    puts(text_printable(job->memory, text_string(&line)));
}

static void print_left_out(check_outcome *outcome)
{
    const check_job *job = &outcome->job;
    const check_analysis *analysis = &outcome->report.analysis;
    const char *label = "excluded";
    VEC_EACH(framework, &job->frameworks) {
        string_vec names = {0};
        for (size_t i = 0; (*framework)->source && i < job->plugins.count; i++)
            if (job->plugins.items[i]->excluded && job->plugins.items[i]->framework == *framework)
                VEC_PUSH(job->memory, &names, job->plugins.items[i]->name);
        if (!names.count)
            continue;
        print_row(job->memory, label,
                  text_format(job->memory, "%s: %s, by %s", (*framework)->name,
                              words_list(analysis, &names, MOST_NAMES), (*framework)->source));
        label = "";
    }
    string_vec others = {0}, hidden = {0};
    VEC_EACH(path, &job->passed_over) {
        const char *name = path_name(*path);
        VEC_PUSH(job->memory, &others, name);
        if (check_preset_takes(&check_no_preset, name) && !check_preset_takes(job->preset, name))
            VEC_PUSH(job->memory, &hidden, name);
    }
    if (hidden.count)
        print_row(job->memory, "skipped",
                  text_format(job->memory, "%s: not named like a plugin of %s",
                              words_list(analysis, &hidden, 3), job->preset->title));
    if (!outcome->options->verbose)
        return;
    VEC_EACH(root, &job->host_roots)
        print_row(job->memory, "host", words_path(&outcome->report.analysis, (*root)->path));
    if (others.count)
        print_row(job->memory, "ignored",
                  text_format(job->memory,
                              "%s passed over, as no plugin or another name of one: %s",
                              counted(job->memory, others.count, "file"),
                              words_list(analysis, &others, MOST_NAMES)));
}

static void print_probe(check_outcome *outcome)
{
    arena *memory = outcome->job.memory;
    const check_analysis *analysis = &outcome->report.analysis;
    size_t tried = 0, shown = 0;
    VEC_EACH(plugin, &analysis->plugins)
        tried += (*plugin)->probe.end != PROBE_NOT_RUN && (*plugin)->probe.end != PROBE_SKIPPED;
    print_row(
        memory, "probed",
        text_format(memory,
                    "%zu of %zu, each alone and with the host not initialised: this shows what "
                    "constructors do on this machine, and not that a plugin works",
                    tried, analysis->plugins.count));
    VEC_EACH(slot, &analysis->plugins) {
        const check_probe *probe = &(*slot)->probe;
        const char *name = path_name((*slot)->path);
        string_vec globals = {0};
        VEC_EACH(path, &probe->made_global)
            VEC_PUSH(memory, &globals, path_name(*path));
        if ((!globals.count && probe->end != PROBE_SKIPPED) ||
            (shown++ >= MOST_NAMES && !analysis->verbose))
            continue;
        print_row(memory, "",
                  globals.count ? text_format(memory, "loading %s makes %s global", name,
                                              words_list(analysis, &globals, 3))
                                : text_format(memory, "not %s: %s", name, probe->how));
    }
    if (shown > MOST_NAMES && !analysis->verbose)
        print_row(memory, "",
                  text_format(memory, "and %zu more, which --verbose shows", shown - MOST_NAMES));
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}

static void print_finding(const check_analysis *analysis, const check_finding *finding, bool whole)
{
    static const char *const colours[] = {[MCALOAD_SEVERITY_NOTE] = "36",
                                          [MCALOAD_SEVERITY_WARNING] = "33",
                                          [MCALOAD_SEVERITY_ERROR] = "31"};
    const char *lines = check_render(analysis, finding, whole);
    const size_t word = wants_colour() ? strcspn(lines, " ") : 0;
    if (word)
        printf("\033[1;%sm%.*s\033[0m", colours[finding->severity], (int)word, lines);
    (void)fputs(lines + word, stdout);
}

static void print_findings(const check_report *report)
{
    const check_findings *findings = &report->findings;
    bool after_note = false;
    for (size_t start = 0, end = 0; start < findings->count; start = end) {
        const check_finding *first = findings->items[start];
        while (end < findings->count && findings->items[end]->rule == first->rule &&
               findings->items[end]->severity == first->severity)
            end++;
        const bool verbose = report->analysis.verbose,
                   whole = verbose || first->severity != MCALOAD_SEVERITY_NOTE;
        const size_t shown =
            verbose || end - start <= MOST_OF_A_RULE ? end - start : MOST_OF_A_RULE;
        for (size_t i = 0; i < shown; i++) {
            if (whole || !after_note)
                putchar('\n');
            print_finding(&report->analysis, findings->items[start + i], whole);
            after_note = !whole;
        }
        if (shown < end - start)
            printf("%sand %zu more of [%s], which --verbose shows\n", whole ? "\n" : "",
                   end - start - shown, check_rule_name(first->rule));
    }
}

static void print_stale(const check_outcome *outcome)
{
    arena *memory = outcome->job.memory;
    const check_report *report = &outcome->report;
    printf("\nstale: %s of %s no longer found; --write-baseline drops %s\n",
           report->stale.count == 1 ? "1 entry"
                                    : text_format(memory, "%zu entries", report->stale.count),
           text_printable(memory, outcome->options->baseline),
           report->stale.count == 1 ? "it" : "them");
    for (size_t i = 0; i < report->stale.count && (i < MOST_NAMES || report->analysis.verbose); i++)
        printf("  line %zu: %s\n", report->stale.items[i]->line,
               text_printable(memory, report->stale.items[i]->key));
}

static void print_summary(const check_outcome *outcome)
{
    arena *memory = outcome->job.memory;
    const check_report *report = &outcome->report;
    const size_t *counts = report->counts;
    printf("\n%s, %s, %s", counted(memory, counts[MCALOAD_SEVERITY_ERROR], "error"),
           counted(memory, counts[MCALOAD_SEVERITY_WARNING], "warning"),
           counted(memory, counts[MCALOAD_SEVERITY_NOTE], "note"));
    if (counts[MCALOAD_SEVERITY_NOTE] && !report->analysis.verbose)
        printf(" (--verbose explains notes)");
    if (report->accepted)
        printf("; %zu more accepted by the baseline", report->accepted);
    if (outcome->options->strict && counts[MCALOAD_SEVERITY_WARNING])
        printf("; warnings fail under --strict");
    putchar('\n');
    if (outcome->has_way_out)
        printf(
            "this would pass with: %s\n",
            text_printable(memory, check_exclusion_phrase(&report->analysis, &outcome->way_out)));
}

void print_check_text(check_outcome *outcome)
{
    print_assumptions(outcome);
    print_left_out(outcome);
    if (outcome->options->probe)
        print_probe(outcome);
    print_findings(&outcome->report);
    if (outcome->report.stale.count)
        print_stale(outcome);
    print_summary(outcome);
}
