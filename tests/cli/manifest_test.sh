# Requirements, ranges, former names and declared frameworks, as the command shows them.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

STACK="$BUILD_DIR/tests/host/stack"
LOOP="$BUILD_DIR/tests/host/loop"

# manifest MACRO... makes plugins/mca_coll_x.so, with those macros beside its manifest.
manifest() {
    printf '%s;\n' '#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, x, "1", 1, 5, "")' 'const char mcaload_entry_coll_x[64] = {0}' "$@" | plugin x
    export MCALOAD_MCA_mca_base_component_path=plugins
}

tunable() {
    manifest 'MCALOAD_PARAM_REAL(coll, x, ratio, "0.5", "")' 'MCALOAD_RANGE(coll, x, ratio, "0", "1")' \
        'MCALOAD_PARAM_SIZE(coll, x, chunk, "4k", "")' 'MCALOAD_RANGE(coll, x, chunk, "", "1m")' \
        'MCALOAD_DEPRECATED(coll, x, chunk, coll_x_piece)' 'MCALOAD_DEPRECATED(coll, x, priority, coll_old_priority)' "$@"
}

test_the_list_says_what_each_requires_and_why_one_is_left_out() {
    expect 0 mcaload --list coll --path "$STACK"
    in_order "$out" 'han    wanted' 'requires btl' 'ml     wanted' 'requires topo'
    mkdir some && cp "$STACK"/mca_coll_* "$STACK"/mca_topo_* some
    expect 0 mcaload --list coll --path some topo=^fine topo_flat_priority=0
    has "$out" '1 of 3 wanted' 'han    unmet     it requires the framework btl, but there is no mca_btl_*.so in "some"' \
        'ml     unmet     it requires the framework topo, which has no wanted component: flat (priority 0' \
        'and fine (excluded by topo=^fine'
    equal "$(json '.components[2] | [.name, .wanted, .state, .requires]' --list coll --path some)" \
        '["han",false,"unmet",["btl"]]'
    expect 1 mcaload --list coll --path some coll=han
    has "$err" 'coll=han asks for han, which cannot be used'
    [ ! -e constructed ] || fail 'a constructor ran'
}

test_a_cycle_is_shown_with_the_way_out() {
    refuses 'cycle: btl/ucx requires topo, topo/back requires coll, coll/han requires btl;' \
        mcaload --list --path "$STACK:$LOOP"
    expect 0 mcaload --list --path "$STACK:$LOOP" topo=^back
    manifest 'MCALOAD_REQUIRES(coll, x, coll)'
    refuses 'cycle: coll/x requires coll; leave one of these out, with coll=^x' mcaload --list
}

test_loading_meets_the_requirements_first() {
    expect 0 mcaload --load coll --path "$STACK"
    in_order "$out" 'han: loaded' 'selecting a module of btl' 'calling open, in topo/fine' \
        'btl/ucx: selected' '  ucx' '3 loaded, 0 errors'
    expect 0 mcaload --load coll --path "$STACK" btl_ucx_open=decline
    has "$out" 'han: declined: coll/han requires btl: no btl component can be used' '2 loaded'
}

test_a_crash_in_a_required_component_is_blamed_on_that() {
    shared_object bad/mca_topo_bad.so <<'END'
#include <mcaload/component.h>
#include <signal.h>
static mcaload_result query(void *s, const void *r, mcaload_answer *a, mcaload_reason *why) { return raise(SIGKILL); }
MCALOAD_MANIFEST(topo, bad, "1", 1, 90, "");
MCALOAD_ENTRY(topo, bad, NULL, query, NULL, NULL);
END
    expect 1 mcaload --load coll --path "$STACK:bad"
    has "$out" 'han: crashed: SIGKILL killed the process while calling query, in topo/bad' \
        'avoid it with topo=^bad' 'basic: loaded'
}

test_a_misspelt_requirement_is_told_with_the_nearest_name() {
    manifest 'MCALOAD_REQUIRES(coll, x, tpo)'
    expect 0 mcaload --list coll --path "plugins:$STACK"
    has "$out" 'did you mean topo?'
}

test_a_real_is_parsed_and_a_range_is_kept() {
    tunable
    equal "$(json '.parameters[] | select(.name == "coll_x_ratio") | [.type, .value, .default, .minimum, .maximum]' \
        --params 'coll_x_ratio= 1e-1 ')" '["real",0.1,0.5,0,1]'
    expect 0 mcaload --params coll_x_ratio=1 coll_x_chunk=1m
    has "$out" 'real, from 0 to 1; default "0.5"' 'size, at most 1m; default "4k"'
    for bad in 0,5 nan inf 1e999 '' 1x; do
        refuses "coll_x_ratio = \"$bad\" is not a finite number; write one with a decimal point" \
            mcaload --params "coll_x_ratio=$bad"
    done
    refuses 'coll_x_ratio = "-0.1" is out of range; it must be from 0 to 1' mcaload --params coll_x_ratio=-0.1
    echo 'coll_x_chunk = 1025k' >"$USER_FILE"
    refuses 'mca-params.conf:1: coll_x_chunk = "1025k" is out of range; it must be at most 1m' mcaload --list
}

test_a_pattern_must_match_the_whole_of_a_string() {
    manifest 'MCALOAD_PARAM_STRING(coll, x, port, "any", "")' \
        'MCALOAD_PATTERN(coll, x, port, "any|mlx[0-9]+", "any, or a device such as mlx5")' \
        'MCALOAD_PARAM_STRING(coll, x, odd, "", "")' 'MCALOAD_PATTERN(coll, x, odd, "[", "")'
    prints '"mlx50"' value coll_x_port coll_x_port=mlx50
    for bad in anything xmlx5 '' "any${NL}any"; do
        refuses 'is not valid; write any, or a device such as mlx5' mcaload --params "coll_x_port=$bad"
    done
    refuses 'its MCALOAD_PATTERN is no regular expression' mcaload --params coll_x_odd=1
}

test_a_former_name_works_and_says_so() {
    tunable
    warns 'the command line: coll_x_piece is deprecated; write coll_x_chunk' 7 value coll_x_chunk coll_x_piece=7
    has "$(cat listing)" 'deprecated: coll_x_piece' 'set by the command line, as coll_x_piece'
    warns 'write coll_x_priority' 9 value coll_x_priority coll_old_priority=9
    refuses 'coll_x_piece = "2m" is out of range' mcaload --params coll_x_piece=2m
    warns 'did you mean coll_x_chunk?' '4k (4096)' value coll_x_chunk coll_x_chunks=7
}

test_the_stronger_source_wins_under_either_name() {
    tunable
    echo coll_x_chunk=1 >"$USER_FILE"
    warns deprecated 2 value coll_x_chunk coll_x_piece=2
    warns '(the value from the command line holds)' 3 value coll_x_chunk coll_x_piece=2 coll_x_chunk=3
    rm "$USER_FILE"
    echo coll_x_chunk=4 >"$OVERRIDE_FILE"
    warns 'override.conf:1 holds)' 4 value coll_x_chunk coll_x_piece=2
}

test_a_bad_range_or_former_name_is_a_bad_manifest() {
    while IFS='|' read -r macro message; do
        manifest 'MCALOAD_PARAM_INT(coll, x, n, "4", "")' 'MCALOAD_PARAM_BOOL(coll, x, b, "no", "")' "MCALOAD_$macro"
        expect 0 mcaload --list
        has "$out" 'x  broken' "$message"
        expect 1 mcaload --check plugins
        has "$out" bad-manifest
    done <<'END'
RANGE(coll, x, n, "5", "9")|n has a default that is out of range; it must be from 5 to 9
RANGE(coll, x, n, "1", "many")|n has the bound "many", which is not an integer
RANGE(coll, x, b, "0", "1")|b has a range, but is not declared as an integer
PATTERN(coll, x, n, "1", "1")|n has a pattern, but is not declared as a string
DEPRECATED(coll, x, m, coll_x_old)|m has a former name, but is not declared
DEPRECATED(coll, x, n, old)|n has the former name old, which must be in full
DEPRECATED(coll, x, n, coll_x_b)|coll_x_b, which is in use
REQUIRES(coll, x, my_topo)|cannot require "my_topo"
REQUIRES(coll, y, topo)|write (coll, x, ...) in that macro
END
}

test_an_index_keeps_all_of_it() {
    tunable 'MCALOAD_REQUIRES(coll, x, topo)'
    expect 0 mcaload --write-index plugins
    expect 0 mcaload --list
    equal "$err" ''
    tunable 'MCALOAD_REQUIRES(coll, x, btl)'
    mv plugins/mca_coll_x.so changed.so
    tunable 'MCALOAD_REQUIRES(coll, x, topo)'
    expect 0 mcaload --write-index plugins
    cat changed.so >plugins/mca_coll_x.so
    expect 0 mcaload --list
    has "$err" 'has changed in place'
}

test_a_link_to_the_host_shows_and_checks_the_parameters_of_its_framework() {
    manifest
    program host -no-pie <<'END'
#include <mcaload/mcaload.h>
MCALOAD_FRAMEWORK(coll, 3, 2);
MCALOAD_PARAM_BOOL(coll, base, eager, "no", "Hurry");
int main(void) { return 0; }
END
    expect 0 mcaload --params coll_base_eager=maybe
    has "$out" 'not checked'
    ln -s ../host plugins/mca_coll.framework
    prints false value coll_base_eager
    refuses 'coll_base_eager = "maybe" is not a boolean' mcaload --params coll_base_eager=maybe
    warns 'did you mean coll_base_eager?' false value coll_base_eager coll_base_eagre=1
    expect 0 mcaload --list
    has "$out" 'it implements version 1 of the coll interface, and this host takes 2 to 3'
    expect 0 mcaload --check plugins
    has "$out" 'checked 1 plugin' '0 warnings, 0 notes'
    printf '#include <mcaload/mcaload.h>\nMCALOAD_FRAMEWORK(coll, 2, 3);' | shared_object host
    warns 'give MCALOAD_FRAMEWORK() the newest first' 0 value coll_base_verbose
    ln -sf mca_coll_x.so plugins/mca_coll.framework
    warns 'mca_coll.framework: ' 0 value coll_base_verbose
    ln -sf nowhere plugins/mca_coll.framework
    warns 'mca_coll.framework: ' 0 value coll_base_verbose
}
