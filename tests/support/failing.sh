# Every test here must fail; script_test.c runs them.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

stumble() { false; true; }

test_a_command() { stumble; }
test_a_command_after_expect() { expect 1 false; stumble; }
test_a_command_inside_expect() { expect 0 stumble; }
test_a_status() { expect 1 true; }
test_the_status_of_a_skip() { sh -c 'exit 77'; }
test_has() { has abc a '*'; }
test_has_with_an_empty_part() { has abc ''; }
test_has_with_no_part() { has abc; }
test_lacks() { lacks abc x b; }
test_in_order() { in_order abc b a; }
test_occurs() { occurs 1 abab ab; }
test_equal() { equal a b; }
test_a_final_newline() { expect 0 echo a; equal "$stdout" a; }
test_in_a_subshell() { (equal a b) || true; }
test_in_a_pipeline() { equal a b | cat; }
test_in_a_substitution() { : "$(equal a b)"; }
test_in_the_background() { equal a b & wait; }
test_in_another_directory() { (cd / && HOME=/ equal a b) 2>/dev/null || true; }
test_inside_expect() { expect 1 equal a b; }
test_before_a_skip() { equal a b | cat; skip nothing; }
