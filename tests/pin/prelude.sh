# For the tests of pins. tests/trials/pins points them at another loader with TARGET_DIR, which
# holds what prepare-loader makes, and that loader's pin_host and libmcaload-pin.so.
# shellcheck shell=sh disable=SC2034,SC2120,SC2154
# shellcheck source=tests/jobs/auditing.sh
. "$SOURCE_DIR/tests/jobs/auditing.sh"

HOST=$BUILD_DIR/tests/pin/pin_host PIN_LIBRARY=$BUILD_DIR/lib/libmcaload-pin.so RUN=env
if [ -n "${TARGET_DIR:-}" ]; then
    CC=$TARGET_DIR/cc CXX=$TARGET_DIR/c++ RUN=$TARGET_DIR/run
    HOST=$TARGET_DIR/pin_host PIN_LIBRARY=$TARGET_DIR/libmcaload-pin.so
fi

natively() { [ ! -f "${TARGET_DIR:-}/emulator" ] || skip "no emulator"; }

# pins FILE... writes ./pins, for these files and the pin lines on standard input.
pins() { { echo mcaload-pins 2; "$BUILD_DIR/tests/pin/pin_identify" "$@"; cat; echo end; } >pins; }

plain() { "$RUN" "$@"; }
pinned() { "$RUN" LD_AUDIT="$PIN_LIBRARY" MCALOAD_PINS="${PINS-pins}" "$@"; }

# cures WRONG RIGHT COMMAND...: what it prints without pins, and with them and no complaint.
cures() {
    wrong=$1 right=$2
    shift 2
    expect 0 plain "$@"
    equal "$out" "$wrong"
    expect 0 pinned "$@"
    equal "$out" "$right"
    equal "$err" ""
}

# skips OUTPUT PART COMMAND...: under pins it prints that, and one line with PART in it.
skips() {
    output=$1 part=$2
    shift 2
    expect 0 pinned "$@"
    equal "$out" "$output"
    has "$err" "mcaload-pin: " "$part"
    equal "$(printf '%s\n' "$err" | wc -l)" 1
}

# The plugin ml defines setup() as 2. hcoll's library defines it as 1, and calls it.
own_clash() {
    echo 'int setup(void) { return 2; } int answer(void) { return setup(); }' | plugin ml
    echo 'int setup(void) { return 1; } int start(void) { return setup(); }' | lib libhcoll.so.1
    echo 'int start(void); int answer(void) { return start(); }' | plugin hcoll lib/libhcoll.so.1 "$RPATH"
    echo 'pin libhcoll.so.1 setup -> libhcoll.so.1' | pins lib/libhcoll.so.1
}

# topo NUMBER [FLAG...] makes libtopo.so.NUMBER. It reads its own data, as most functions do.
topo() {
    number=$1
    shift
    echo "static volatile int levels = $number; int depth(void) { return levels; } void only$number(void) {}" |
        lib "libtopo.so.$number" "$@"
}

# The plugins old and new link releases 5 and 15 of one library.
library_clash() {
    topo 5
    topo 15 "$@"
    echo 'int depth(void); int answer(void) { return depth(); }' >user.c
    plugin old lib/libtopo.so.5 "$RPATH" <user.c
    plugin new lib/libtopo.so.15 "$RPATH" "$@" <user.c
    pin_new
}

pin_new() {
    echo "pin mca_coll_new.so depth -> libtopo.so.15" | pins plugins/mca_coll_new.so lib/libtopo.so.15
}
