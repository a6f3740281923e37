# mcaload's own loader in a pinned process.
# shellcheck shell=sh disable=SC2154
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# pinned STEP... is `drive`, under the pins that --check writes.
pinned() {
    mcaload --check plugins --preset none --mode global --host "$BUILD_DIR/tests/isolation/scripted_host" \
        --write-pins pins >/dev/null 2>&1
    TARGET_RUN="env LD_AUDIT=$BUILD_DIR/lib/libmcaload-pin.so MCALOAD_PINS=pins" drive "$@"
    lacks "$out$err" mcaload-pin
}

test_a_pinned_component_needs_no_namespace_and_is_not_refused() {
    clashing tree
    for n in 5 15; do echo "int depth(void) { return $n; } void only$n(void) {}" | lib libtopo.so.$n; done
    returning old depth lib/libtopo.so.5 "$RPATH"
    returning new depth lib/libtopo.so.15 "$RPATH" -Wl,--build-id=none
    set -- global plugins/mca_coll_old.so use tree use new
    drive set mcaload_isolation local "$@"
    has "$out" 'tree is refused' 'new is refused'
    for isolation in local auto; do
        pinned set mcaload_isolation $isolation "$@"
        has "$out" 'tree answers 1, local' 'new answers 15, local'
        lacks "$out" -capture
    done
}

test_a_pinned_library_that_was_opened_lazily_raises_no_alarm() {
    for n in 5 15; do echo "int depth(void) { return $n; } void only$n(void) {}" | lib libtopo.so.$n; done
    returning old depth lib/libtopo.so.5 "$RPATH"
    echo 'int depth(void); int inner(void) { return depth(); }' | lib libnet.so lib/libtopo.so.15 "$RPATH" -Wl,-z,lazy
    echo '#include <dlfcn.h>
          int open_lazily(void) { return !dlopen("lib/libnet.so", RTLD_LAZY); }' | lib libopener.so -ldl
    returning new inner lib/libnet.so "$RPATH"
    pinned set mcaload_isolation local global plugins/mca_coll_old.so local lib/libopener.so call open_lazily use new
    has "$out" 'new answers 15, local'
    lacks "$out" -capture
}

test_pins_apply_in_a_namespace_and_its_proxies_are_not_taken_for_stale_files() {
    for n in 5 15; do echo "int depth(void) { return $n; } void only$n(void) {}" | lib libtopo.so.$n; done
    echo 'int depth(void); int inner(void) { return depth(); }' | lib libnet.so lib/libtopo.so.15 "$RPATH"
    returning both inner lib/libtopo.so.5 lib/libnet.so "$RPATH"
    pinned set mcaload_isolation namespace use both
    has "$out" 'both answers 15, namespace'
    pinned set mcaload_isolation namespace global lib/libnet.so share libnet.so use both
    has "$out" 'both answers 15, namespace'
}
