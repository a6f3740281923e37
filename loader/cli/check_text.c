#include "cli/check_text.h"

#include "cli/check_assumed.h"
#include "probe/coverage.h"
#include "report/render_text.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_IN_BRIEF = 12,
    TWO_SCREENS = 80 /* lines */
};

static void render_unjudged(text *out, const check_stack *stack, const cli_options *options)
{
    VEC_EACH(target, &stack->targets)
        if (verdict_is_vacuous(*target))
            text_add(out, "NOTHING WAS JUDGED in %s: every plugin is excluded%s\n",
                     text_printable(out->memory, (*target)->part->directories.items[0]),
                     options->strict ? ", which fails under --strict" : "");
    VEC_EACH(gap, &stack->gaps)
        text_add(out, "NOT EVERYTHING WAS JUDGED: %s\n", text_printable(out->memory, *gap));
}

/* The gravest finding in full, then the headline and the way round of each error and warning. */
static void render_in_brief(text *out, const report *shown, bool colour)
{
    report first = *shown;
    first.findings.count = 1;
    report_render_findings(out, &first, colour);
    text_add(out, "\n");
    const size_t grave = shown->findings.count - shown->counts[MCALOAD_SEVERITY_NOTE];
    for (size_t i = 1; i < grave && i <= MOST_IN_BRIEF; i++) {
        const rule_finding *finding = shown->findings.items[i];
        text_add(out, "%s", report_render(shown->pass, finding, false));
        report_render_row(out, "avoid", finding->avoid);
    }
    if (grave > MOST_IN_BRIEF + 1)
        text_add(out, "and %zu more\n", grave - MOST_IN_BRIEF - 1);
    text_add(out, "this is in brief; check one directory, or give --verbose, for the whole\n");
}

static const char *render(const check_stack *stack, const check_verdict *verdict,
                          const cli_options *options, bool brief)
{
    text out = {.memory = stack->memory};

    for (size_t i = 0; i < stack->targets.count; i++) {
        const check_target *target = stack->targets.items[i];
        assumed_render(&out, target, &verdict->passes[i], stack->targets.count > 1);
        if (options->probe && !target->part->program)
            probe_render(&out, target, &verdict->passes[i]);
    }
    if (brief)
        render_in_brief(&out, &verdict->shown, cli_wants_colour(STDOUT_FILENO));
    else
        report_render_findings(&out, &verdict->shown, cli_wants_colour(STDOUT_FILENO));
    report_render_summary(&out, &verdict->shown, options->baseline);
    render_unjudged(&out, stack, options);
    if (verdict->has_way_out)
        text_add(&out, "this would pass with: %s\n",
                 text_printable(out.memory, exclusion_tell(verdict->passes, &verdict->way_out)));
    return text_string(&out);
}

void print_check_text(const check_stack *stack, const check_verdict *verdict,
                      const cli_options *options)
{
    const char *whole = render(stack, verdict, options, false);
    const bool brief = stack->targets.count > 1 && !options->verbose &&
                       verdict->shown.findings.count > 1 &&
                       text_split(stack->memory, whole, "\n").count > TWO_SCREENS;
    (void)fputs(brief ? render(stack, verdict, options, true) : whole, stdout);
}
