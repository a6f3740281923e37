#include "truth.h"

#include <mcaload/check.h>

#include <stdio.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static void keep_line(void *data, mcaload_log_level level, const char *line)
{
    *(const char **)data = formatted("%d %s", level, line);
}

static mcaload_check_options hcoll(void)
{
    static const char *const paths[] = {"plugins", NULL};
    must(NAIVE ". \"$SOURCE_DIR/tests/check/cases/vendor-binds-into-sibling.sh\"");
    return (mcaload_check_options){.size = sizeof(mcaload_check_options), .paths = paths};
}

static size_t count_errors(const mcaload_check_options *options)
{
    mcaload_check *check;
    assert_int_equal(mcaload_check_run(options, &check, NULL), MCALOAD_OK);
    size_t errors = 0;
    const mcaload_finding *finding;
    for (size_t i = 0; (finding = mcaload_check_finding(check, i)); i++)
        errors += mcaload_finding_severity(finding) == MCALOAD_SEVERITY_ERROR;
    mcaload_check_free(check);
    return errors;
}

TEST(a_program_gets_the_commands_findings)
{
    const mcaload_check_options options = hcoll();
    mcaload_check *check;
    assert_int_equal(mcaload_check_run(&options, &check, NULL), MCALOAD_OK);
    const char *report = sh("mcaload --check plugins; rm -r plugins lib").out;
    const mcaload_finding *finding = mcaload_check_finding(check, 0);
    assert_string_equal(mcaload_finding_rule(finding), "sibling-capture");
    assert_has(mcaload_finding_text(finding), "  avoid    coll=^ml\n");
    assert_has(report, mcaload_finding_text(finding));
    assert_string_equal(mcaload_finding_symbol(finding, 0), "ml_barrier_setup");
    assert_null(mcaload_finding_symbol(finding, 1));
    assert_has(
        formatted("%s %s", mcaload_finding_file(finding, 0), mcaload_finding_file(finding, 1)),
        formatted("%s/lib/libhcoll.so.1", scratch()));
    assert_null(mcaload_finding_file(finding, 2));
    mcaload_check_free(check);
}

TEST(each_option_has_its_effect)
{
    const mcaload_check_options plain = hcoll();
    must("mcaload --check plugins --write-baseline known");
    const char *logged = NULL;
    mcaload_check_options options = plain;
    options.mode = MCALOAD_MODE_LOCAL;
    assert_int_equal(count_errors(&options), 0);
    options.hosts = LIST("lib/libhcoll.so.1");
    assert_int_equal(count_errors(&options), 1);
    options.preloads = options.hosts;
    options.hosts = NULL;
    assert_int_equal(count_errors(&options), 1);

    options = plain;
    options.baseline = "known";
    assert_int_equal(count_errors(&options), 0);
    options = plain;
    options.settings = LIST("coll=^ml,hcol");
    options.log = keep_line;
    options.log_data = &logged;
    assert_int_equal(count_errors(&options), 0);
    assert_has(logged, "did you mean hcoll");
}

TEST(flags_are_heeded_and_an_unknown_one_is_refused)
{
    mcaload_check_options options = hcoll();
    options.flags = MCALOAD_CHECK_DEEPBIND | MCALOAD_CHECK_LAZY;
    assert_int_equal(count_errors(&options), 0);
    must("mkdir plugins/inner; echo junk >plugins/inner/junk.so");
    assert_int_equal(count_errors(&options), 0);
    options.flags |= MCALOAD_CHECK_RECURSIVE;
    assert_int_equal(count_errors(&options), 1);
    mcaload_check *check;
    options.flags = 8;
    assert_int_equal(mcaload_check_run(&options, &check, NULL), MCALOAD_ERR_USAGE);
}

TEST(a_failed_call_gives_a_message_and_no_check)
{
    mcaload_check *check = (mcaload_check *)&check;
    mcaload_error error;
    assert_int_equal(mcaload_check_run(NULL, &check, &error), MCALOAD_ERR_USAGE);
    assert_null(check);
    mcaload_check_options options = {.size = sizeof options, .paths = LIST("absent")};
    assert_int_equal(mcaload_check_run(&options, &check, &error), MCALOAD_ERR_SYSTEM);
    assert_has(error.message, "absent: No such file");
    options.settings = LIST("coll");
    assert_int_equal(mcaload_check_run(&options, &check, &error), MCALOAD_ERR_SETTING);
    mcaload_check_free(check);
}
