# ctest counts and shows the skips, and in CI it fails for one that .ci/skips does not allow.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

# run_ctest SANITIZERS [PATTERN] runs tests of the program `skipping` under this build's own hooks.
run_ctest() {
    sed "s|$BUILD_DIR/skips.log|$PWD/log|; /report-skips/s| $SANITIZE]]| $1]]|" \
        "$BUILD_DIR/CTestCustom.cmake" >CTestCustom.cmake
    cat >CTestTestfile.cmake <<END
add_test(a/b "$BUILD_DIR/tests/support/skipping" "${2:-*}")
set_tests_properties(a/b PROPERTIES ENVIRONMENT "SKIP_LOG=$PWD/log;TEST_SUITE=a/b")
END
    ctest 2>&1
}

allow_all() {
    export ALLOWED_SKIPS="$PWD/list"
    cat >list <<'END'
# A comment.
any        a/b/lacks_a_command  no-such-command
any        a/b/lacks_*          a "privilege", 100% of it
any        a/b/skips_in_a_subshell  a subshell
sanitized  a/b/lacks_a_kernel   another kernel
END
}

test_each_skip_is_counted_and_shown_after_the_results() {
    unset ALLOWED_SKIPS
    expect 0 run_ctest ''
    in_order "$out" '100% tests passed' "Skipped tests: 4
  a/b/lacks_a_command needs no-such-command
  a/b/lacks_a_kernel needs another kernel
  a/b/lacks_a_privilege needs a \"privilege\", 100% of it
  a/b/skips_in_a_subshell needs a subshell"
    expect 0 run_ctest '' passes
    has "$out" 'Skipped tests: 0'
    expect 0 ctest --show-only=json-v1
    lacks "$out" Skipped
}

test_listed_skips_pass() {
    allow_all
    expect 0 run_ctest address
    has "$out" 'Skipped tests: 4'
}

# is_refused SANITIZERS TEST
is_refused() {
    capture run_ctest "$1"
    [ "$status" != 0 ] || fail "ctest passed:$NL$out"
    occurs 1 "$out" 'NOT ALLOWED'
    has "$out" "NOT ALLOWED: a/b/$2 needs" 'does not allow 1 of these'
}

test_a_skip_of_another_test_or_reason_or_build_fails_the_run() {
    allow_all
    is_refused '' lacks_a_kernel
    sed -i s/lacks_a_command/passes/ list
    is_refused address lacks_a_command
    allow_all
    sed -i 's/ a subshell/ a shell/' list
    is_refused address skips_in_a_subshell
}

test_a_list_that_is_missing_fails_the_run() {
    expect 2 env ALLOWED_SKIPS=gone "$SOURCE_DIR/tests/support/report-skips" log
    has "$out" 'cannot read gone'
}

test_every_test_program_of_this_build_logs_its_skips() {
    find "$BUILD_DIR/tests" -name CTestTestfile.cmake -exec grep -h ^set_tests_properties {} + >tests
    has "$(cat tests)" "SKIP_LOG=$BUILD_DIR/skips.log;TEST_SUITE=support/skips"
    expect 1 grep -v SKIP_LOG= tests
}

rows() { grep -vE '^(#|$)' "$SOURCE_DIR/.ci/skips"; }

test_each_row_of_the_list_names_a_test_that_exists() {
    rows | while read -r builds pattern reason; do
        case $builds:$reason in any:?* | sanitized:?*) ;; *) fail "a bad row for $pattern" ;; esac
        name=$(echo "${pattern##*/}" | sed 's/\*/.*/g')
        grep -qsE "^(test_$name\(|TEST\($name\))" "$SOURCE_DIR/tests/${pattern%/*}"_test.* ||
            fail ".ci/skips lists $pattern, which is no test"
    done
}

test_what_a_sanitizer_may_skip_is_run_by_the_stage_release() {
    for suite in $(rows | sed -n 's|^sanitized *\([^ ]*\)/.*|\1|p' | sort -u); do
        grep -qE "TEST_SUITE=$suite\".* LABELS \"[^\"]*release" "$BUILD_DIR"/tests/CTestTestfile.cmake \
            "$BUILD_DIR"/tests/*/CTestTestfile.cmake || fail "$suite lacks the label release"
    done
}
