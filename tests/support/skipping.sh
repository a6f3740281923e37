# Three of these tests skip; skips_test.sh runs them.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

test_passes() { need sh; }
test_lacks_a_command() { need sh no-such-command; }
test_lacks_a_privilege() { skip 'a "privilege", 100% of it'; }
test_skips_in_a_subshell() { (skip a subshell) | cat; }
