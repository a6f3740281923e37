/* The assertions of scripts can fail. This is in C so that it does not rest on them. */
#include "support.h"

TEST(a_false_assertion_fails_its_test_from_anywhere)
{
    const size_t count = count_of(read_file(SOURCE_DIR "/tests/support/failing.sh"), "\ntest_");
    const ran result = sh("\"$BUILD_DIR/tests/support/failing_script\" 2>&1");
    assert_status(result, 1);
    assert_has(result.out, formatted(" %zu FAILED TEST(S)", count));
    assert_has(result.out, "expected \"*\" in:\nabc\n");
}
