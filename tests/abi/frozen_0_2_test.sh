# What was made for release 0.2, or stored by it, keeps its meaning.
# shellcheck shell=sh disable=SC2154
FROZEN=$SOURCE_DIR/tests/abi/frozen-0.2

# build_frozen SOURCE FLAG...
build_frozen() {
    source=$1
    shift
    expect 0 "$CC" -H -I"$FROZEN" "$FROZEN/$source" "$@"
    has "$err" frozen-0.2/mcaload/mcaload.h
}

# shellcheck source=tests/abi/frozen-0.2/plugins.sh
make_plugins() { . "$FROZEN/plugins.sh"; }

check() { mcaload --check plugins --preset "$FROZEN/acme.conf" --strict "$@"; }

test_its_host_and_component_work() {
    make_plugins
    echo 'int seven = 7;' | shared_object libseven.so
    build_frozen component.c -fPIC -shared -o mca_pin_later.so
    build_frozen host.c ${SANITIZE:+-fsanitize=$SANITIZE} -o host -L"$BUILD_DIR/lib" \
        -Wl,-rpath,"$BUILD_DIR/lib" -lmcaload
    expect 0 ./host
    has "$out" pin_later_depth=4 pin_later_isolation_group=friends "module 7 1" "library 7 1" \
        "check sibling-capture"
}

test_its_preset_describes_the_same_host() {
    make_plugins
    expect 1 check
    has "$out" "2 plugins of Acme Server" RTLD_GLOBAL ACME_MODULES=^p
    equal "$(check --json | jq .lazy)" true
    export ACME_MODULES=^p1
    expect 0 check
}

test_its_baseline_accepts_its_findings_and_no_other() {
    make_plugins
    expect 0 check --baseline "$FROZEN/baseline.txt"
    echo 'int step1(void) { return 3; } int acme_p3_init(void) { return step1(); }' |
        shared_object plugins/acme_p3.so
    expect 1 check --baseline "$FROZEN/baseline.txt"
}

test_its_pins_cure_the_capture() {
    need python3
    make_plugins
    expect 0 check --pins "$FROZEN/site.pins"
    set -- python3 -c 'import ctypes
first, second = (ctypes.CDLL("plugins/acme_p%d.so" % n, ctypes.RTLD_GLOBAL) for n in (1, 2))
print(second.acme_p2_init())'
    equal "$("$@")" 13
    expect 0 env LD_AUDIT="$BUILD_DIR/lib/libmcaload-pin.so" MCALOAD_PINS="$FROZEN/site.pins" "$@"
    equal "$out$err" 26
}

# Only an index that is in use can be contradicted by a file.
test_its_index_is_read() {
    [ "$(uname -m)" = x86_64 ] || skip "x86-64, for which the index was written"
    mkdir indexed
    # It is to pass for a copy of the directory, which has another inode.
    [ "$(stat -c %i indexed)" != $((0xb12904)) ] || { mv indexed original && mkdir indexed; }
    build_frozen component.c -fPIC -shared -o indexed/mca_pin_later.so
    cp "$FROZEN/mcaload.index" indexed
    touch -d @$((0x6b2ed13f)) indexed
    expect 0 mcaload --list --path indexed
    equal "$err" ""
    sed 's/"0.2", 3, 50/"0.2", 3, 51/' "$FROZEN/component.c" | shared_object changed.so
    cat changed.so >indexed/mca_pin_later.so
    expect 0 mcaload --list --path indexed
    has "$err" "has changed in place"
}
