#include "report/render_junit.h"

#include "report/escape.h"
#include "report/outcomes.h"

typedef enum junit_result {
    JUNIT_PASSED,
    JUNIT_SKIPPED, /* JUnit has no warnings, and this is its one state that shows and passes */
    JUNIT_FAILURE,
    JUNIT_ERROR,
    JUNIT_RESULTS
} junit_result;

typedef struct junit_case {
    const char *rule, *name, *message;
    const char *details; /* lines of printable text */
    junit_result result;
} junit_case;

typedef struct junit_suite {
    text cases;
    size_t total, counts[JUNIT_RESULTS];
} junit_suite;

static escape_table xml = {['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};

static const char *attribute(arena *memory, const char *value)
{
    return escape_text(memory, text_printable(memory, value), xml);
}

static void add_case(junit_suite *suite, junit_case test)
{
    text *out = &suite->cases;
    const char *rule = attribute(out->memory, test.rule);
    const char *message = attribute(out->memory, test.message);
    const char *details = escape_text(out->memory, test.details, xml);
    const char *element = test.result == JUNIT_ERROR ? "error" : "failure";
    text_add(out, "    <testcase classname=\"mcaload.%s\" name=\"%s\" time=\"0\">\n", rule,
             attribute(out->memory, test.name));
    if (test.result == JUNIT_SKIPPED)
        text_add(out, "      <skipped message=\"%s\"/>\n", message);
    if (test.result >= JUNIT_FAILURE)
        text_add(out, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", element, rule, message,
                 details, element);
    else
        text_add(out, "      <system-out>%s</system-out>\n", details);
    text_add(out, "    </testcase>\n");
    suite->counts[test.result]++;
    suite->total++;
}

/* Adds the one case that every report has, so that CI can follow it from run to run. */
static void add_verdict(junit_suite *suite, const report *shown, const outcomes *all)
{
    arena *memory = shown->memory;
    text details = {.memory = memory};
    text_add(&details, "%s", all->verdict);
    if (shown->would_pass.words)
        text_add(&details, "\nthis would pass with: %s",
                 text_printable(memory, shown->would_pass.words));
    if (shown->conclusion)
        text_add(&details, "\n%s", text_printable(memory, shown->conclusion));
    const report_headings headings = outcomes_headings(shown);
    VEC_EACH(heading, &headings)
        text_add(&details, "\n%s", outcomes_describe(memory, heading->line, &heading->rows));
    add_case(suite,
             (junit_case){"verdict", TEXT_CONCAT(memory, "mcaload --", shown->action), all->verdict,
                          text_string(&details), all->failed ? JUNIT_FAILURE : JUNIT_PASSED});
}

static void add_outcome(junit_suite *suite, const outcome *each)
{
    static const junit_result results[] = {[MCALOAD_SEVERITY_NOTE] = JUNIT_PASSED,
                                           [MCALOAD_SEVERITY_WARNING] = JUNIT_SKIPPED,
                                           [MCALOAD_SEVERITY_ERROR] = JUNIT_FAILURE};
    arena *memory = suite->cases.memory;
    text details = {.memory = memory};
    text_add(&details, "%s", outcomes_describe(memory, each->headline, &each->rows));
    for (size_t i = 0; each->finding && i < each->finding->files.count; i++)
        text_add(&details, "\nfile: %s", text_printable(memory, each->finding->files.items[i]));
    /* Two findings may have one headline, and GitLab shows only one case of each name. */
    add_case(suite,
             (junit_case){each->rule, TEXT_CONCAT(memory, each->headline, " (", each->key, ")"),
                          each->headline, text_string(&details),
                          each->is_trouble ? JUNIT_ERROR : results[each->level]});
}

void render_junit(const report *shown, FILE *stream)
{
    const outcomes all = outcomes_list(shown);
    junit_suite suite = {.cases.memory = shown->memory};
    add_verdict(&suite, shown, &all);
    VEC_EACH(each, &all.list)
        add_outcome(&suite, each);
    const char *totals =
        text_format(shown->memory, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"0\"",
                    suite.total, suite.counts[JUNIT_FAILURE], suite.counts[JUNIT_ERROR]);
    (void)fprintf(stream,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<testsuites name=\"mcaload\" %s>\n"
                  "  <testsuite name=\"mcaload --%s\" %s skipped=\"%zu\">\n"
                  "%s"
                  "  </testsuite>\n"
                  "</testsuites>\n",
                  totals, shown->action, totals, suite.counts[JUNIT_SKIPPED],
                  text_string(&suite.cases));
}
