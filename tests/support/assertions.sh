# For tests that are scripts. Each function test_<name>() of tests/<folder>/<file>_test.sh is a test.
# It runs under `set -e`, after prelude.sh, in a fresh directory that is also $HOME.
# `set -e` ignores `! command` and all but the last of `a && b`: use these instead.
# shellcheck shell=sh disable=SC2034

fail() { printf '%s\n' "$*" >&2; exit 1; }
skip() { echo "skipped: this needs $*" >&2; exit 77; }

# expect STATUS COMMAND... runs it, and leaves what it printed in $out and $err.
expect() {
    expected=$1 status=0
    shift
    "$@" >"$HOME/.out" 2>"$HOME/.err" || status=$?
    out=$(cat "$HOME/.out") err=$(cat "$HOME/.err")
    rm -f "$HOME/.out" "$HOME/.err"
    [ "$status" = "$expected" ] || fail "status $status, expected $expected, from: $*
$out
$err"
}

# has TEXT PART... and lacks TEXT PART...
has() {
    whole=$1
    shift
    for part; do
        case $whole in *"$part"*) ;; *) fail "expected \"$part\" in:
$whole" ;; esac
    done
}

lacks() {
    whole=$1
    shift
    for part; do
        case $whole in *"$part"*) fail "expected no \"$part\" in:
$whole" ;; esac
    done
}

# equal ACTUAL EXPECTED
equal() {
    [ "$1" = "$2" ] || fail "got:
$1
expected:
$2"
}
