# Helpers for the isolation tests, on top of those in tests/support.
#
# The trials run the same tests against another loader or machine by setting:
#   TARGET_BUILD_DIR        a build of libmcaload and the hosts for it
#   TARGET_CC, TARGET_CXX   its compilers
#   TARGET_RUN              what to put before a command line to run it
#   TARGET_PYTHON           its Python, or nothing
# shellcheck shell=sh disable=SC2030,SC2031,SC2034,SC2086
. "$SOURCE_DIR/tests/support/assertions.sh"

if [ -n "${TARGET_BUILD_DIR:-}" ]; then
    BUILD_DIR=$TARGET_BUILD_DIR CC=$TARGET_CC CXX=$TARGET_CXX SANITIZE=
fi
PYTHON=${TARGET_PYTHON-python3}
HERE="$SOURCE_DIR/tests/isolation/fixtures"

run() { ${TARGET_RUN:-} "$@"; }
host() { run "$BUILD_DIR/tests/isolation/scripted_host" "$@"; }

# drive STEP... runs fixtures/scripted_host.c, which lists the steps. It must succeed; see $out.
drive() { expect 0 host "$@"; }

need_no_sanitizer() { [ -z "$SANITIZE" ] || skip 'a build without a sanitizer'; }

# need_no_thread_sanitizer WHY
need_no_thread_sanitizer() {
    case $SANITIZE in *thread*) skip "a build without ThreadSanitizer, $1" ;; esac
}

# component NAME [FLAG...] makes plugins/mca_coll_NAME.so. The source on standard input defines
# `static int answer(void)`. PRIORITY is 10 unless set.
component() {
    component_name=$1
    shift
    { cat; echo "ANSWERING_COMPONENT($component_name, ${PRIORITY:-10});"; } |
        plugin "$component_name" -include "$HERE/answering.h" "$@"
}

# plain NAME [FLAG...]: answers 1, and needs nothing.
plain() { echo 'static int answer(void) { return 1; }' | component "$@"; }

# returning NAME FUNCTION [FLAG...]: a component whose answer comes from a function elsewhere.
returning() {
    component_name=$1 callee=$2
    shift 2
    echo "int $callee(void); static int answer(void) { return $callee(); }" |
        component "$component_name" "$@"
}

# clashing NAME [FLAG...]: answers 1 from its own queue_append, a name that the host exports too.
clashing() {
    echo 'int queue_append(void) { return 1; } static int answer(void) { return queue_append(); }' |
        component "$@"
}

# tallying NAME: counts its answers in an STB_GNU_UNIQUE object, which only g++ would emit itself.
tallying() {
    echo '.data; .globl tally; .type tally, %gnu_unique_object; .size tally, 4
          .balign 4; tally: .long 0; .section .note.GNU-stack, ""' >tally.s
    echo 'extern int tally; static int answer(void) { return ++tally; }' | component "$1" tally.s
}

# The library of the 2015 crash: hcoll_start() answers 1 if it reaches its own helper.
vendor_library() {
    echo 'int ml_barrier_setup(void) { return 1; }
          int hcoll_start(void) { return ml_barrier_setup(); }' | lib libhcoll.so.1
}

# Its rival, which answers 2 from a helper of the same name.
rival_component() {
    echo 'int ml_barrier_setup(void) { return 2; }
          static int answer(void) { return ml_barrier_setup(); }' | component ml "$@"
}

# preloading FILE COMMAND...: for the target's program alone. qemu has a variable for that.
preloading() {
    preload=$1
    shift
    case ${TARGET_RUN:-} in
    *qemu*) (export QEMU_SET_ENV="LD_PRELOAD=$preload" && "$@") ;;
    *) (TARGET_RUN="${TARGET_RUN:-env} LD_PRELOAD=$preload" && "$@") ;;
    esac
}

# searching DIR COMMAND...: with DIR first in LD_LIBRARY_PATH, which a trial may set for itself.
searching() (
    export LD_LIBRARY_PATH="$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    TARGET_RUN=$(echo "${TARGET_RUN:-}" | sed "s|LD_LIBRARY_PATH=|&$1:|")
    shift
    "$@"
)

# opener NAME MOMENT LIBRARY [FLAG...]: see fixtures/opener.c.
opener() {
    opener_name=$1 moment=$2 opened=$3
    shift 3
    plugin "$opener_name" -I"$HERE" -DNAME="$opener_name" -DWHEN="IN_$moment" -DLIBRARY="\"$opened\"" \
        "$RPATH" "$@" -ldl <"$HERE/opener.c"
}

# captive_library [FLAG...]: vendor() in libvendor.so answers 1, or 99 if the host captures its helper.
captive_library() {
    echo 'int queue_append(void) { return 1; } int vendor(void) { return queue_append(); }' |
        lib libvendor.so "$@"
}
