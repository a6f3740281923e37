# What the tests of records and of --compare share.
# shellcheck shell=sh disable=SC2034,SC3045
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

# record FILE COMMAND... records a run, however it ends.
record() {
    _file=$1
    shift
    (without_core mcaload --run --output /dev/null --record "$_file" -- "$@") >/dev/null 2>&1 || :
    [ -s "$_file" ] || fail "no record in $_file"
}

# as_rank RANK COUNT COMMAND...
as_rank() (
    export OMPI_COMM_WORLD_RANK="$1" OMPI_COMM_WORLD_SIZE="$2"
    shift 2
    "$@"
)

# transform PATH VALUE [FLAG...] makes a library whose plan() returns that.
transform() {
    _path=$1 _value=$2
    shift 2
    echo "int plan(void) { return $_value; }" | lib "$_path" -Wl,--build-id "$@"
}

# solver.so fails unless its libfour3.so.3, in lib, returns 0.
solver() {
    transform libfour3.so.3 0
    # shellcheck disable=SC2016
    echo 'int plan(void); int entry(void) { return plan(); }' |
        shared_object solver.so lib/libfour3.so.3 -Wl,--build-id,--enable-new-dtags,-rpath,'$ORIGIN/lib'
}
SOLVE='open=./solver.so call=./solver.so'

# first_difference prints the first line after the heading of the comparison in $out.
first_difference() { printf '%s\n' "$out" | sed -n '/^$/{n;p;q;}'; }

# edit FILE FILTER changes a record with jq.
edit() { jq "$2" "$1" >edited && mv edited "$1"; }
