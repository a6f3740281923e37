# For tests that are scripts. Each function test_<name>() of tests/<folder>/<file>_test.sh is a test.
# It runs under `set -e`, after prelude.sh, in a fresh directory that is also $HOME. A script should
# read this file itself, so that shellcheck knows its variables.
#
# `set -e` ignores `! command`, all but the last of `a && b` or `a | b`, and the status of a $(...)
# that is an argument. These assertions fail the test from any such place.
# shellcheck shell=sh disable=SC2034

# shellcheck source=tests/support/prelude.sh
command -v shared_object >/dev/null || . "$SOURCE_DIR/tests/support/prelude.sh"

: "${_scratch:=$PWD}"
NL='
'

# `exit` may end only a subshell, so support.c takes the verdict from these files.
fail() { printf '%s\n' "$*" >>"$_scratch/.failed"; exit 1; }

# skip WHAT ends a test that needs WHAT. CI fails unless .ci/skips allows it.
skip() { printf %s "$*" >"$_scratch/.skipped"; exit 77; }

# need COMMAND... skips the test unless all are installed.
need() {
    for _command; do command -v "$_command" >/dev/null || skip "$_command"; done
}

# capture COMMAND... runs it in a subshell under `set -e`, and sets $status, $out and $err.
# $stdout and $stderr are the same text with its final newlines.
capture() {
    _files=$(mktemp -d) _options=$-
    set +e
    (set -e; "$@") >"$_files/out" 2>"$_files/err"
    status=$?
    case $_options in *e*) set -e ;; esac
    stdout=$(cat "$_files/out"; echo .) stderr=$(cat "$_files/err"; echo .)
    rm -r "$_files"
    stdout=${stdout%.} stderr=${stderr%.}
    out=$(printf %s "$stdout") err=$(printf %s "$stderr")
}

# expect STATUS COMMAND... is `capture`, and demands that status.
expect() {
    _expected=$1
    shift
    capture "$@"
    [ "$status" = "$_expected" ] || fail "status $status, expected $_expected, from: $*$NL$stdout$stderr"
}

# Every text holds the empty string, so looking for it is a mistake in the test.
_demand_parts() {
    [ $# -gt 0 ] || fail "an assertion has nothing to look for"
    for _part; do [ -n "$_part" ] || fail "an assertion looks for the empty string"; done
}

# has TEXT PART...
has() {
    _text=$1
    shift
    _demand_parts "$@"
    for _part; do
        case $_text in *"$_part"*) ;; *) fail "expected \"$_part\" in:$NL$_text" ;; esac
    done
}

# lacks TEXT PART...
lacks() {
    _text=$1
    shift
    _demand_parts "$@"
    for _part; do
        case $_text in *"$_part"*) fail "expected no \"$_part\" in:$NL$_text" ;; esac
    done
}

# in_order TEXT PART...: each part comes after the one before it.
in_order() {
    _text=$1 _rest=$1
    shift
    _demand_parts "$@"
    for _part; do
        case $_rest in
        *"$_part"*) _rest=${_rest#*"$_part"} ;;
        *) fail "expected \"$_part\", after the parts before it, in:$NL$_text" ;;
        esac
    done
}

# occurs COUNT TEXT PART
occurs() {
    _demand_parts "$3"
    _rest=$2 _count=0
    while case $_rest in *"$3"*) ;; *) false ;; esac do
        _rest=${_rest#*"$3"} _count=$((_count + 1))
    done
    [ "$_count" = "$1" ] || fail "expected \"$3\" $1 times, not $_count, in:$NL$2"
}

# equal ACTUAL EXPECTED
equal() {
    [ $# = 2 ] || fail "equal takes two arguments, not: $*"
    [ "$1" = "$2" ] || fail "got:$NL$1${NL}expected:$NL$2"
}

# refuses MESSAGE COMMAND...: it exits 2 with the message, and nothing on standard output.
refuses() {
    _message=$1
    shift
    expect 2 "$@"
    has "$stderr" "$_message"
    equal "$stdout" ''
}

# onto_full_disk COMMAND...
onto_full_disk() { "$@" >/dev/full; }
