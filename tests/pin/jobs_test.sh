# Pins with --run, --pid and --core, and in mcaload's own loader.
# shellcheck shell=sh disable=SC2119,SC2154,SC2016
. "$SOURCE_DIR/tests/pin/prelude.sh"

# start COMMAND... runs it until the test ends, and sets $pid once it has printed "waiting".
start() {
    rm -f said
    "$@" >said &
    pid=$! started="${started:-} $!"
    trap 'kill $started 2>/dev/null' EXIT
    for _ in $(seq 200); do
        ! grep -q waiting said || return 0
        sleep 0.05
    done
    fail "it did not start: $*"
}

both_clashes() {
    own_clash
    library_clash
    rm pins
    steps="lazy +ml +hcoll +old +new"
}

test_run_writes_pins_and_applies_them() {
    both_clashes
    # shellcheck disable=SC2086
    set -- "$HOST" $steps hcoll
    expect 0 mcaload --run --write-pins pins -- "$@"
    equal "$out" 2
    equal "$(grep '^pin ' pins)" "pin libhcoll.so.1 setup -> libhcoll.so.1
pin mca_coll_new.so depth -> libtopo.so.15"
    expect 0 mcaload --run --strict --pins pins -- sh -c 'cd / && cd "$OLDPWD" && "$@"' sh "$@" new
    equal "$out" "1 15"
    expect 0 pinned mcaload --run --strict -- "$@"

    # A job that is pinned already shows no capture, and its pins must not be lost for that.
    expect 0 pinned mcaload --run --write-pins pins -- "$@"
    equal "$(grep -c '^pin ' pins)" 2
    expect 3 mcaload --run --write-pins other -- sh -c '"$@"; exit 3' sh "$@"
    equal "$(grep -c '^pin ' other)" 2
}

test_a_live_process_gives_pins_and_a_pinned_one_raises_no_alarm() {
    both_clashes
    # shellcheck disable=SC2086
    set -- "$HOST" $steps wait
    start "$@"
    expect 1 mcaload --pid "$pid" --strict
    expect 0 mcaload --pid "$pid" --write-pins pins
    expect 0 mcaload --pid "$pid" --strict --pins pins

    # No call has been bound yet, and only its memory can tell that it is pinned.
    start env LD_AUDIT="$PIN_LIBRARY" MCALOAD_PINS=pins "$@"
    rm pins
    expect 0 mcaload --pid "$pid" --strict
}

test_a_core_file_gives_pins_and_a_pinned_one_raises_no_alarm() {
    command -v gdb >/dev/null || skip gdb
    both_clashes
    dump() {
        # shellcheck disable=SC2086
        gdb -nx -batch -ex "set exec-wrapper env $1" -ex 'set breakpoint pending on' -ex 'break _exit' -ex run \
            -ex 'gcore core' --args "$HOST" $steps hcoll >gdb.log 2>&1
        [ -s core ] || skip "a gdb that may trace"
    }
    dump UNPINNED=1
    expect 0 mcaload --core core --write-pins pins
    cures "2 5" "1 15" "$HOST" +ml +hcoll +old +new hcoll new
    cp "$PIN_LIBRARY" .
    dump "LD_AUDIT=$PWD/libmcaload-pin.so MCALOAD_PINS=pins"
    rm pins libmcaload-pin.so
    expect 0 mcaload --core core --strict
}
