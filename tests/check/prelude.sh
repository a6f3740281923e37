# Helpers for the scripts in this folder, on top of those in tests/support and naive.sh.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"
. "$SOURCE_DIR/tests/check/naive.sh"

# build_case NAME makes the files of cases/NAME.sh.
build_case() {
    # shellcheck disable=SC1090
    . "$SOURCE_DIR/tests/check/cases/$1.sh"
}

# check STATUS ARGUMENT... checks ./plugins, and demands that status.
check() {
    check_status=$1
    shift
    expect "$check_status" mcaload --check plugins "$@"
}

# query FILTER applies a jq filter to $out, and gives compact JSON or raw text.
query() { printf '%s\n' "$out" | jq -cr "$1" || fail "jq cannot apply $1 to: $out"; }

# Without the right to override permissions, which root has.
unprivileged() { if [ "$(id -u)" = 0 ]; then setpriv --bounding-set=-all "$@"; else "$@"; fi; }
