# Asks the real loader, through naive.c. Read after the tests' prelude.
# shellcheck shell=sh disable=SC2034,SC2086

# These tests are about the loader, not the compiler, and only GCC emits STB_GNU_UNIQUE.
CC=${TARGET_CC:-gcc} CXX=${TARGET_CXX:-g++}
NAIVE=${TARGET_NAIVE:-$BUILD_DIR/tests/check/naive}
mkdir -p plugins lib

# host [FLAG...] makes ./host: the naive host, with the source on standard input.
host() { $CC -O0 -o host "$SOURCE_DIR/tests/check/naive.c" -x c - -x none -Wl,--no-as-needed "$@" -ldl; }

# naive MODE FILE... runs ./host; if that is a link to a library, the plain naive host with it.
naive() (
    program=$NAIVE
    if [ -L host ]; then export HOSTLIB=./host; elif [ -e host ]; then program=./host; fi
    [ -z "${PRELOAD:-}" ] || export LD_PRELOAD="$PRELOAD"
    if [ -n "${TARGET_QEMU:-}" ]; then
        exec $TARGET_QEMU -L "$TARGET_SYSROOT" -E LD_DEBUG="${DEBUG:-}" "$program" "$@"
    fi
    LD_DEBUG=${DEBUG:-} exec "$program" "$@"
)

# What goes wrong with the plugins in the order of their names, and in the reverse order.
both_orders() {
    for flag in '' -r; do
        files=$(printf '%s\n' plugins/*.so | sort $flag)
        naive "$1" $files 2>/dev/null && continue
        status=$?
        [ $status -lt 128 ] && echo "exit status $status" || echo "killed by signal $((status - 128))"
    done
}

# bites MODE TEXT succeeds if some order has that outcome; safe MODE if none has any.
bites() { both_orders "$1" | grep -qF "$2" || { echo "no order in $1 mode gives: $2"; false; }; }
safe() { ! both_orders "$1" | grep . || { echo "not safe in $1 mode"; false; }; }

# subject ACTION [OPTION...] runs mcaload with the same host.
subject() {
    [ ! -e host ] || set -- "$@" --host ./host
    # Another arch's program shows mcaload where that C library is.
    [ -e host ] || [ -z "${TARGET_SYSROOT:-}" ] || set -- "$@" --host "$NAIVE"
    mcaload "$@" --preset none
}
