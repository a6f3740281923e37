# --format junit, sarif and dot.
# shellcheck shell=sh disable=SC2016,SC2119,SC2154
# shellcheck source=tests/jobs/records.sh
. "$SOURCE_DIR/tests/jobs/records.sh"

junit() { xmllint --xpath "$1" report.junit; }
sarif() { jq -cr ".runs[0] | $1" report.sarif; }
levels() { sarif '[.results[] | select(.level != "note") | "\(.level) \(.ruleId)"] | join(", ")'; }

# drawn FILTER applies a jq filter to the layout, where `lines` gives the text of a label as drawn.
drawn() { jq -r "def lines: [._ldraw_[]? | select(.op == \"T\").text]; $1" layout; }

# Prints each arrow as "FROM -> TO KIND".
arrows() {
    drawn '.objects as $nodes | .edges[]? |
        "\($nodes[.tail] | lines[0]) -> \($nodes[.head] | lines[0]) \(.class // .style // "solid")"'
}

# reports STATUS ARGUMENT... writes report.FORMAT in each format. Each must be valid, and give the
# verdict that the status gives. tests/trials/sarif collects the logs in $SARIF_COPIES.
reports() {
    need jq xmllint dot
    _wanted=$1 _verdict=failed _passed=false
    shift
    [ "$_wanted" != 0 ] || _verdict=passed _passed=true
    for _format in junit sarif dot; do
        expect "$_wanted" without_core mcaload --format $_format --output report.$_format "$@"
    done

    xmllint --noout report.junit
    equal "$(junit 'not(//failure | //error)')" $_passed
    equal "$(junit 'count(//testcase[@classname="mcaload.verdict" and not(failure)]) = 1')" $_passed
    equal "$(junit '//testsuite/@tests = count(//testcase) and //testsuite/@failures = count(//failure) and
        //testsuite/@errors = count(//error) and //testsuite/@skipped = count(//skipped)')" true

    [ -z "${SARIF_COPIES:-}" ] || cp report.sarif "$(mktemp "$SARIF_COPIES/XXXXXX.sarif")"
    equal "$(sarif .properties.passed)" $_passed
    equal "$(sarif '.invocations[0].executionSuccessful and all(.results[]; .level != "error")')" $_passed
    equal "$(sarif '[.results[].ruleId] - [.tool.driver.rules[].id]')" '[]'
    equal "$(sarif '[.results[].fingerprints[]] | length == (unique | length)')" true
    equal "$(sarif 'all(.results[]; .locations[0].physicalLocation.artifactLocation.uri |
        test("^(file://)?([-A-Za-z0-9._~/]|%[0-9A-F]{2})+$"))')" true

    expect 0 dot -Tjson -o layout -Tsvg -o picture.svg report.dot
    equal "$stderr" ''
    xmllint --nonet --noout picture.svg
    equal "$(drawn 'lines[0][:6]')" $_verdict
}

clashing_plugins() {
    clash
    mkdir plugins
    mv ml.so hcoll.so plugins
}

test_a_clean_check_is_one_passing_case() {
    echo | plugin x
    reports 0 --check plugins
    equal "$(junit 'count(//testcase)')" 1
    has "$(junit 'string(//system-out)')" 'checked 1 plugin'
    equal "$(sarif .results)" '[]'
    has "$(drawn '.objects[] | lines[]')" mca_coll_x.so
}

test_a_capture_is_a_failure_a_result_and_an_arrow() {
    clashing_plugins
    reports 1 --check plugins
    in_order "$(junit 'string(//failure[@type="sibling-capture"])')" \
        'libvendor.so.1 would call into ml.so' setup 'avoid: ' 'fix: ' "file: $PWD/lib/libvendor.so.1"
    equal "$(levels)" 'error sibling-capture'
    equal "$(sarif '.results[0] | [(.locations + .relatedLocations)[].physicalLocation.artifactLocation.uri] | join(" ")')" \
        "file://$PWD/plugins/hcoll.so file://$PWD/lib/libvendor.so.1 file://$PWD/plugins/ml.so"
    has "$(arrows)" 'hcoll.so -> libvendor.so.1 solid' 'libvendor.so.1 -> ml.so capture'
    has "$(drawn '.edges[] | lines[]')" "sibling-capture${NL}setup"
}

test_a_fingerprint_is_the_key_and_survives_a_move() {
    mkdir one two
    (cd one && clashing_plugins)
    (cd two && clashing_plugins)
    expect 1 mcaload --check one/plugins --json
    key=$(printf %s "$out" | jq -r '.findings[0].key')
    reports 1 --check two/plugins
    equal "$(sarif '.results[0] | .fingerprints[], .partialFingerprints.primaryLocationLineHash')" "$key$NL$key"
}

test_a_fault_of_a_library_is_placed_at_the_plugin_that_links_it() {
    echo 'int absent(void); int start(void) { return absent(); }' | lib libvendor.so.1 -Wl,-z,now
    echo | plugin user lib/libvendor.so.1 "$RPATH"
    echo 'int main(void) { return 0; }' | app
    reports 1 --check plugins --host ./app
    equal "$(sarif '.results[0].locations[0].physicalLocation.artifactLocation.uri')" "file://$PWD/plugins/mca_coll_user.so"
}

test_a_warning_fails_only_under_strict() {
    echo 'int absent(void); int entry(void) { return absent(); }' | plugin x
    reports 0 --check plugins
    equal "$(levels)" 'warning no-host'
    equal "$(junit 'string(//testcase[skipped]/@classname)')" mcaload.no-host
    reports 1 --check plugins --strict
    equal "$(levels)" 'error no-host'
    equal "$(sarif '.results[0].properties.severity')" warning
}

test_judging_nothing_is_shown_and_fails_under_strict() {
    echo | plugin x
    reports 0 --check plugins coll=^x
    has "$(junit 'string(//skipped/@message)')" 'nothing was judged'
    reports 1 --check plugins coll=^x --strict
    equal "$(levels)" 'error nothing-judged'
}

test_a_check_that_is_incomplete_is_an_error_of_the_tool() {
    echo | plugin x
    mkdir -p "plugins/$(seq -s / 40)"
    reports 2 --check plugins --recursive
    has "$(junit 'string(//error/@message)')" 'not everything was judged'
    has "$(sarif '.invocations[0].toolExecutionNotifications[0].message.text')" plugins
}

test_a_baseline_hides_findings_and_its_stale_entries_are_notes() {
    clashing_plugins
    expect 0 mcaload --check plugins --write-baseline known
    reports 0 --check plugins --baseline known
    lacks "$(arrows)" capture
    rm plugins/ml.so
    reports 0 --check plugins --baseline known --strict
    equal "$(sarif '[.results[] | select(.ruleId == "stale-baseline")][0] |
        [.level, .locations[0].physicalLocation.artifactLocation.uri]')" '["note","known"]'
}

test_a_job_that_fails_with_no_finding_fails_the_report() {
    reports 0 --run -- "$HOST"
    reports 3 --run -- sh -c 'exit 3'
    has "$(junit 'string(//failure[@type="job-failed"])')" 'exited with status 3' 'no cause'
    reports 139 --run -- sh -c 'kill -SEGV $$'
    equal "$(levels)" 'error job-failed'
}

test_a_run_draws_who_opened_whom() {
    clash
    reports 1 --run -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    equal "$(levels)" 'error job-failed, error sibling-capture'
    has "$(arrows)" "${HOST##*/} -> ml.so dashed" 'libvendor.so.1 -> ml.so capture'
}

test_a_process_and_its_core_are_reported() {
    clash
    start "$HOST" openg=$ML openl=$HCOLL call=$HCOLL hang
    reports 1 --pid "$pid"
    equal "$(levels)" 'error sibling-capture'
    $CC -D_GNU_SOURCE -o dump "$SOURCE_DIR/tests/jobs/fixtures/dump_self.c" -ldl
    ./dump core $ML $HCOLL
    reports 1 --core core
    has "$(arrows)" 'libvendor.so.1 -> ml.so capture'
}

test_a_cure_passes_though_its_first_run_has_errors() {
    clash
    reports 0 --cure -- "$HOST" openg=$ML open=$HCOLL call=$HCOLL
    equal "$(levels)" 'warning sibling-capture'
    has "$(junit 'string(//testcase[@classname="mcaload.cure"])')" 'cured: '
    reports 1 --cure --tries 3 -- sh -c 'exit 1'
    equal "$(levels)" 'error cure'
}

test_a_comparison_fails_by_what_was_loaded_and_not_by_a_setting() {
    clash
    record good "$HOST" open=$HCOLL
    record more "$HOST" open=$HCOLL open=$ML
    OMPI_MCA_coll=basic record varied "$HOST" open=$HCOLL
    reports 1 --compare good more
    equal "$(levels)" 'error compare-file'
    has "$(drawn '.objects[] | lines[]')" 'file: ' ml.so
    reports 0 --compare good varied
    equal "$(sarif '.results[0] | [.ruleId, .level]')" '["compare-setting","note"]'
    echo '{' >broken
    reports 2 --compare good varied broken
    has "$(junit 'string(//error)')" broken
}

test_a_missing_rank_fails_a_comparison() {
    mkdir records
    for rank in 0 1 3; do as_rank $rank 4 record records/$rank.json "$HOST"; done
    reports 1 --compare records
    equal "$(levels)" 'error compare-missing'
}

test_one_record_has_the_verdict_of_its_check() {
    clashing_plugins
    expect 1 mcaload --check plugins --record saved
    reports 1 --compare saved
    has "$(arrows)" 'libvendor.so.1 -> ml.so capture'
}

test_names_stay_text() {
    markup='"'\''<b>&lt;&x;]]>\N\G\l\{0}[a](1)%41#?|é😀'
    name="$markup $(printf '\n\t\033\377\357\277\277')\\"
    shown="$markup "'\x0a\x09\x1b\xff\xef\xbf\xbf'\\
    symbol='<&amp;\N{1}]]>'
    for value in 1 2; do
        echo "int setup(void) { return $value; } int entry(void) { return setup(); }" |
            $CC -fPIC -c -x c -o $value.o -
        objcopy --redefine-sym "setup=$symbol" $value.o
    done
    mkdir plugins
    $CC -shared -o "plugins/$name.so" 1.o
    $CC -shared -o plugins/other.so 2.o
    reports 1 --check plugins

    has "$(junit 'string(//failure[@type="sibling-capture"]/@message)')" "$shown.so"
    has "$(junit 'string(//failure[@type="sibling-capture"])')" "$symbol" "file: $PWD/plugins/$shown.so"
    equal "$(junit 'count(//b)')" 0

    has "$(sarif '.results[0].message.text')" '\\{{0}}\[a\](1)' '{{1}}'
    has "$(sarif '.results[0].message.text | gsub("[\\\\{}](?<c>.)"; .c)')" "$shown.so" "$symbol"
    has "$(sarif '.results[0] | (.locations + .relatedLocations)[].physicalLocation.artifactLocation.uri')" \
        'plugins/%22%27%3Cb%3E' '%2541%23%3F' '%20%0A%09%1B%FF%EF%BF%BF%5C.so'

    has "$(xmllint --nonet --xpath 'string(/)' picture.svg)" "$NL$shown.so$NL" "$NL$symbol$NL"
}

test_a_missing_library_and_the_definition_meant_are_drawn() {
    echo 'int setup(void) { return 1; }' | lib libmeant.so
    echo | lib libgone.so
    echo 'int setup(void); int entry(void) { return setup(); }' | plugin user lib/libmeant.so "$RPATH"
    echo 'int setup(void) { return 2; }' | plugin rival
    echo | plugin broken lib/libgone.so
    reports 1 --check plugins
    has "$(arrows)" 'mca_coll_user.so -> mca_coll_rival.so capture' \
        'mca_coll_user.so -> libmeant.so meant' 'mca_coll_broken.so -> libgone.so'
}

test_files_of_one_name_are_told_apart() {
    echo 'int setup(void) { return 1; } int entry(void) { return setup(); }' | shared_object plugins/a/x.so
    echo 'int setup(void) { return 2; } int entry(void) { return setup(); }' | shared_object plugins/b/x.so
    reports 1 --check plugins --recursive
    has "$(drawn '.objects[] | lines | join(" ")')" "x.so in $PWD/plugins/a" "x.so in $PWD/plugins/b"
}

test_a_large_graph_folds_what_no_finding_is_about() {
    clashing_plugins
    echo | shared_object empty.so -Wl,--build-id=none
    for number in $(seq 200); do cp empty.so "plugins/a$number.so"; done
    expect 1 mcaload --check plugins --json
    files=$(printf %s "$out" | jq '.files | length')
    reports 1 --check plugins
    has "$(arrows)" 'hcoll.so -> libvendor.so.1 solid' 'libvendor.so.1 -> ml.so capture'
    equal "$(drawn '[.objects[] | select(.shape == "box")] | length')" 40
    has "$(drawn '.objects[] | lines[]')" "and $((files - 41)) more files"
    reports 1 --check plugins --verbose
    equal "$(drawn '.objects | length')" "$files"
}
