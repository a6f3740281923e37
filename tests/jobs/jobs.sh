# What the tests of real jobs share. TARGET_CC and TARGET_HOST put another glibc under them.
# shellcheck shell=sh disable=SC2034,SC3045
# shellcheck source=tests/support/assertions.sh
. "$SOURCE_DIR/tests/support/assertions.sh"
# shellcheck source=tests/jobs/auditing.sh
. "$SOURCE_DIR/tests/jobs/auditing.sh"

CC=${TARGET_CC:-gcc}
HOST=${TARGET_HOST:-$BUILD_DIR/tests/jobs/jobs_host}
ML=./ml.so HCOLL=./hcoll.so

# need_glibc MINOR REASON skips the test on an older one.
need_glibc() {
    _minor=$(printf '#include <features.h>\n__GLIBC_MINOR__\n' | $CC -E -P -x c - | tail -n 1)
    [ "$_minor" -ge "$1" ] || skip "glibc 2.$1, $2"
}

# app [FLAG...] makes ./app, from the source on standard input.
app() {
    $CC -O0 -w -D_GNU_SOURCE -include fcntl.h -include stdio.h -include stdlib.h -include sys/wait.h \
        -include unistd.h -o app -x c - -x none -Wl,--no-as-needed "$@" -ldl
}

# The vendor library's call to its own function lands in ml, if that is global first.
clash() {
    echo 'int setup(void) { return 1; } int start(void) { return setup(); }' | lib libvendor.so.1 -Wl,--build-id,-z,lazy
    echo 'int setup(void) { return 2; } int entry(void) { return 0; }' | shared_object ml.so -Wl,--build-id
    echo 'int start(void); int entry(void) { return start() != 1; }' |
        shared_object hcoll.so lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib"
}

# user.so needs pm_new of lib/libpm.so.1, which lib/old/libpm.so.1 lacks.
stale_copy() {
    echo 'int pm_old;' | lib old/libpm.so.1
    echo 'int pm_old; int pm_new(void) { return 0; }' | lib libpm.so.1
    echo 'int pm_new(void); int entry(void) { return pm_new(); }' |
        shared_object user.so lib/libpm.so.1 -Wl,-z,now "-Wl,-rpath,$PWD/lib"
}

# asker.so looks in the global scope for a name of the library that binding.so brings.
local_lookup() {
    echo 'int rank(void) { return 0; }' | lib librank.so.1
    echo 'int unused;' | shared_object binding.so lib/librank.so.1 "-Wl,-rpath,$PWD/lib"
    echo 'void *dlsym(void *, const char *); int entry(void) { return !dlsym(0, "rank"); }' | shared_object asker.so -ldl
}

# Once tasks.so has been called and closed, exit jumps to where it was.
dangling_handler() {
    echo 'int on_exit(void (*)(void), void *); static void end(void) {} int entry(void) { return on_exit(end, 0); }' |
        shared_object tasks.so
}

# waiting constructor|destructor STATEMENT prints the source of one that does that, and never returns.
waiting() {
    printf '#include <fcntl.h>\n#include <stdio.h>\n#include <unistd.h>\n'
    printf '__attribute__((%s)) static void wait_for_ever(void) { %s; for (;;) pause(); }\n' "$1" "$2"
}

# run STATUS ARGUMENT... runs mcaload --run with no core file, and leaves the report in $err.
run() {
    _status=$1
    shift
    expect "$_status" without_core mcaload --run "$@"
}
without_core() { ulimit -c 0; "$@"; }

# findings FILE prints "SEVERITY RULE" for each finding of a JSON report.
findings() { jq -r '.findings[] | "\(.severity) \(.rule)"' "$1"; }

await() {
    _tries=0
    until "$@"; do
        [ $((_tries += 1)) -lt 1500 ] || fail "waited in vain for: $*"
        sleep 0.02
    done
}

# start COMMAND... runs something that ends in the host's "hang", and sets $started to its process id
# and $pid to the host's. The host is killed when the test ends.
start() {
    rm -f pid
    "$@" &
    started=$!
    await test -e pid
    pid=$(cat pid)
    trap 'kill -KILL $pid 2>/dev/null || :' EXIT
}
