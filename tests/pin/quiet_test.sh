# Where the lines of libmcaload-pin.so go, and where there are none.
# shellcheck shell=sh disable=SC2016,SC2094,SC2119,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"

stale_clash() {
    own_clash
    echo 'int setup(void) { return 3; } int start(void) { return setup(); }' | lib libhcoll.so.1
}

# app STATEMENTS makes ./app, which takes them and then opens both plugins.
app() {
    $CC -w -D_GNU_SOURCE -o app -x c - -x none -ldl <<END
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
int main(void)
{
    sigset_t pending = {0};
    $1;
    dlopen("plugins/mca_coll_ml.so", RTLD_NOW | RTLD_GLOBAL);
    return !dlopen("plugins/mca_coll_hcoll.so", RTLD_NOW) || sigpending(&pending) || !sigisemptyset(&pending);
}
END
}

test_a_line_goes_only_to_the_first_standard_error() {
    stale_clash
    app ''
    skips '' 'not the build' ./app
    app 'close(2); open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600)'
    cures '' '' ./app
    equal "$(cat data)" ''
    pinned ./app 2>&-
    equal "$(cat data)" ''
}

test_a_line_raises_no_signal_and_does_not_block() {
    stale_clash
    app ''
    mkfifo gone full
    # Both ends are opened, and then the reader's is closed.
    (exec 3<>gone 2>gone 3<&-; pinned ./app)
    (exec 3<>full; dd if=/dev/zero of=full oflag=nonblock 2>/dev/null || :; pinned ./app 2>full)
    app 'setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0})'
    pinned ./app 2>limited
    equal "$(cat limited)" ''
}

test_other_builds_are_not_mentioned_where_nothing_is_captured() {
    stale_clash
    cures 3 3 "$HOST" +hcoll hcoll
    cures 3 3 "$HOST" local +ml +hcoll hcoll
    library_clash
    echo 'int depth(void) { return 16; }' | lib libother.so
    ln -sf libother.so lib/libtopo.so.15
    cures 16 16 "$HOST" +new new
}

test_a_rebuilt_file_is_mentioned_beside_the_captor_though_the_reference_is_gone() {
    own_clash
    echo 'int start(void) { return 3; }' | lib libhcoll.so.1
    skips 3 'not the build' "$HOST" +ml +hcoll hcoll
    cures 3 3 "$HOST" +hcoll hcoll
}

test_a_missing_file_is_mentioned_only_where_a_plugin_is_opened() {
    natively
    own_clash
    PINS=missing cures '' '' sh -c 'true; ls -l >/dev/null; cat /dev/null'
    PINS=missing skips 2 'cannot read missing' "$HOST" +ml +hcoll hcoll
    expect 0 env LD_AUDIT="$PIN_LIBRARY" MCALOAD_PINS=missing mcaload --run -- sh -c 'true; ls'
    occurs 1 "$err" 'the job lacked pins'
    has "$err" missing
}

test_a_damaged_file_is_mentioned_only_where_its_files_are_loaded() {
    own_clash
    sed '$d' pins >short
    PINS=short cures 2 2 "$HOST" +ml ml
    PINS=short skips 2 'cut short' "$HOST" +ml +hcoll hcoll
}
