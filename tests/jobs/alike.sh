# Holds a command under --run and under pins to what it does alone.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

PIN_LIBRARY=$BUILD_DIR/lib/libmcaload-pin.so

# Writes ./pins for the files of `clash`, unless the test has written its own.
have_pins() {
    [ ! -e pins ] || return 0
    [ -e lib/libvendor.so.1 ] || clash
    {
        echo mcaload-pins 1
        "$BUILD_DIR/tests/pin/pin_identify" lib/libvendor.so.1
        printf '%s\n' 'pin libvendor.so.1 setup -> libvendor.so.1' end
    } >pins
}

pinned() { env LD_AUDIT="$PIN_LIBRARY${LD_AUDIT:+:$LD_AUDIT}" MCALOAD_PINS="$PWD/pins" "$@"; }
watched() { mcaload --run --output report -- "$@"; }
watched_and_pinned() { mcaload --run --output report --pins pins -- "$@"; }

# alike COMMAND...: it succeeds, and prints the same in each way. ./report is of the run with no pins.
alike() {
    have_pins
    expect 0 "$@"
    _alone="$stdout|$stderr"
    for _way in pinned watched_and_pinned watched; do
        expect 0 without_core "$_way" "$@"
        equal "$_way: $stdout|$stderr" "$_way: $_alone"
    done
}
