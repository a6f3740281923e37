# mcaload --load
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

load() { mcaload --load coll --path plugins "$@"; }

# troublemaker NAME constructor|destructor DEED
troublemaker() {
    component "$1" <<EOF
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
__attribute__(($2)) static void act(void) { $3; }
static int answer(void) { return 1; }
EOF
}

test_each_step_and_the_isolation_are_shown() {
    plain plain
    plain unused
    plain sticky -Wl,-z,nodelete
    vendor_library
    rival_component lib/libhcoll.so.1 "$RPATH"
    expect 0 load coll=^unused coll_plain_isolation=namespace
    in_order "$stdout" 'coll: loading 3 of 4 components' \
        'ml: loaded, dependency-first: otherwise libhcoll.so.1' 'libhcoll.so.1 by itself' \
        'plain: loaded, namespace' '  checking ' '  loading ' '  verifying ' '  unloading ' \
        'sticky: loaded, local' '  warning: ' '-z nodelete [never-unloads]' \
        'unused: unwanted' "3 loaded, 0 errors$NL"
}

test_a_crash_and_a_hang_are_named_and_the_rest_is_still_loaded() {
    plain a
    plain z
    troublemaker crash constructor 'raise(SIGILL)'
    troublemaker exit constructor '_exit(0)'
    troublemaker hang constructor 'for (;;) pause()'
    troublemaker late destructor 'raise(SIGILL)'
    expect 1 load --timeout 1
    has "$out" 'crash: crashed: SIGILL killed the process while loading' \
        '[load-crash]; avoid it with coll=^crash' \
        'exit: crashed: the process exited with status 0 while loading' \
        'hang: timed-out' '[load-timeout]' \
        'late: crashed: SIGILL killed the process while unloading' '2 loaded, 4 errors'
}

test_json_holds_the_same_and_a_components_output_stays_text() {
    returning lost nowhere
    plain cut
    truncate -s 4096 plugins/mca_coll_cut.so
    troublemaker loud constructor 'fprintf(stderr, "%c[2J%c%c", 27, 34, 10)'
    expect 1 load --json
    printf %s "$stdout" >out.json
    equal "$(jq -r '.schema, (.components[] | [.name, .state, .isolation] | join(" "))' out.json)" \
        "1${NL}lost refused ${NL}loud loaded local${NL}cut failed "
    has "$(jq -r '.components[0].reason' out.json)" '[undefined-symbol]'
    equal "$(jq '.components[].steps[] | select(.level == "output").text' out.json)" '"\u001b[2J\""'
    expect 1 load
    has "$out" 'output: \x1b[2J'
}

test_a_missing_framework_or_a_bad_setting_is_trouble() {
    plain plain
    expect 2 mcaload --load btl --path plugins
    refuses mcaload_verify load mcaload_verify=maybe
}

test_a_long_line_is_cut_and_stray_writes_are_not_taken_for_messages() {
    troublemaker stray constructor 'printf("%20000s\n", "end"); fflush(stdout);
        for (int to = 3; to < 32; to++) dprintf(to, "Testing\nFinished\nno newline")'
    troublemaker victim constructor 'raise(SIGILL)'
    expect 1 load --json
    printf %s "$stdout" >out.json
    equal "$(jq -r '.components[] | .name + " " + .state' out.json)" "stray loaded${NL}victim crashed"
    equal "$(jq '[.components[].steps[].text | length] | max' out.json)" 8191
    has "$(jq -r '.components[0].steps[].text' out.json)" 'verifying the bindings'
}
