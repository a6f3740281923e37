/* Every case of the checker goes through the loader too, and every rule has a case; see parity.sh.
 */
#include "rules/table.h"
#include "support.h"

#include <glob.h>
#include <string.h>

static ran call(const char *command)
{
    return sh("set -e; LIBRARY_DIR='%s'; . \"$SOURCE_DIR/tests/parity/parity.sh\"\n%s", LIBRARY_DIR,
              command);
}

static void compare_case(void)
{
    assert_script_at(__FILE__, __LINE__, call(formatted("compare %s", test_name())));
}

__attribute__((constructor)) static void add_cases(void)
{
    static glob_t files;
    glob(SOURCE_DIR "/tests/check/cases/*.sh", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_test(strrchr(files.gl_pathv[i], '/') + 1, compare_case, 0);
}

TEST(every_rule_has_a_case)
{
    const char *named =
        must("cd \"$SOURCE_DIR\"/tests; sed -nE 's/^# (rules|job):(.*)/\\2 /p' check/cases/*.sh;"
             "grep -v '^ *lacks ' jobs/causes_test.sh check/prefix_test.sh check/binds_test.sh |"
             " grep -oE '[[][a-z-]+]' | tr '[]' '  '");
    size_t count = 0;
    for (const rule *each; (each = rules_at(count)); count++)
        if (!strstr(named, formatted(" %s ", each->name)))
            fail_msg("no file in tests/check/cases has %s after `# rules:` or `# job:`, and "
                     "no test of causes, prefixes or binds expects it",
                     each->name);
    assert_true(count > 0);
}
