/* Each file in cases/ builds plugins/, lib/ and perhaps host, and ends by showing what the real
 * loader does with them. Its header says what the checker must find:
 *
 *   global:, local:, namespace:  the worst severity in that mode; several may be allowed
 *   rules:, names:               unless "none" is allowed, findings of these rules have these names
 *   options:                     further options for the command
 */
#include "truth.h"

#include <glob.h>
#include <string.h>

enum {
    MOST_FINDINGS = 2
};

static const char *field(const char *source, const char *name)
{
    const char *start = strstr(source, formatted("\n# %s: ", name));
    if (!start)
        return NULL;
    start += strlen(name) + strlen("\n# : ");
    return formatted("%.*s", (int)strcspn(start, "\n"), start);
}

/* The list that the report ends with must really pass. */
static void assert_way_out(const char *command)
{
    const char *settings = must("jq -j '.would_pass.settings // [] | join(\" \")' report.json");
    if (*settings)
        assert_status(sh(NAIVE "%s %s", command, settings), 0);
}

static void assert_verdict(const char *source, const char *mode)
{
    const char *allowed = field(source, mode), *options = field(source, "options");
    if (!allowed)
        return;
    const char *command =
        formatted("subject --check plugins --mode %s %s", mode, options ? options : "");
    const ran result = sh(NAIVE "%s --json >report.json", command);
    const char *worst = must("jq -j '.findings[0].severity // \"none\"' report.json");
    if (!strstr(allowed, worst))
        fail_msg("%s mode gives %s, not %s:\n%s", mode, worst, allowed,
                 sh(NAIVE "%s --verbose", command).out);
    assert_status(result, strcmp(worst, "error") == 0);
    if (strstr(allowed, "none"))
        return;

    const char *said = must(
        "jq -c --arg rules '%s' --arg allowed '%s' '\n"
        "  if .summary.errors + .summary.warnings > %d then error(\"too many\") else . end\n"
        "  | .findings[] | select((.rule | inside($rules)) and (.severity | inside($allowed)))\n"
        "  | if [.message, .when, .avoid, .fix] | all(length > 0) then . else error(\"a blank\") "
        "end\n"
        "  | del(.rule)' report.json",
        field(source, "rules"), allowed, MOST_FINDINGS);
    char *names = (char *)field(source, "names"), *rest;
    for (const char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        assert_has(said, name);
    if (result.status && strcmp(mode, "global") == 0)
        assert_way_out(command);
}

static void run_case(void)
{
    const char *path = formatted(SOURCE_DIR "/tests/check/cases/%s", test_name());
    must(NAIVE ". '%s'", path);
    const char *source = read_file(path);
    assert_verdict(source, "global");
    assert_verdict(source, "local");
    assert_verdict(source, "namespace");
}

__attribute__((constructor)) static void add_cases(void)
{
    static glob_t files;
    glob(SOURCE_DIR "/tests/check/cases/*.sh", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_test(file_name(files.gl_pathv[i]), run_case, 0);
}
