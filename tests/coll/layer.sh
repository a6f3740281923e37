# What the tests of the MPI layer share.
# shellcheck shell=sh disable=SC2034,SC2154
# shellcheck source=tests/coll/launch.sh
. "$SOURCE_DIR/tests/coll/launch.sh"
PROGRAM=$BUILD_DIR/tests/coll/coll_mpi_program
COUNTS=MCALOAD_MCA_coll_base_verbose=10

need_mpi() {
    if [ -z "$MPIEXEC" ] || [ ! -e "$LAYER" ]; then skip "an MPI library with a launcher"; fi
    case $SANITIZE in *thread*) skip "an MPI library built for ThreadSanitizer" ;; esac
}

# By path, since Open MPI 4 and 5 have one soname.
mpi_of() { ldd "$1" | awk '$1 ~ /^libmpi[a-z]*\.so/ { print $3 }' | xargs -r realpath; }

# need_packaged NAME FILE
need_packaged() {
    need_mpi
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer, whose runtime $1 lacks"
    [ "$(mpi_of "$2")" = "$(mpi_of "$LAYER")" ] || skip "$1 for this MPI library"
}

# occurs COUNT TEXT PART
occurs() {
    [ "$(printf '%s\n' "$2" | grep -oF -- "$3" | wc -l)" = "$1" ] ||
        fail "expected \"$3\" $1 times in:
$2"
}

# finishes RANKS [NAME=VALUE...] COMMAND... leaves the log in $err.
finishes() {
    need_mpi
    expect 0 layered "$@"
    occurs "$1" "$out" "is done"
}

served_all() {
    for function in barrier bcast reduce allreduce allgather alltoall gather; do
        has "$err" "$1 served $function: "
    done
    [ "$1" = ucc ] || has "$err" "$1 served scatter: "
}

# mpi4py_is_served COMPONENT RANKS [NAME=VALUE...]
mpi4py_is_served() {
    need_packaged mpi4py /usr/lib/python3/dist-packages/mpi4py/MPI.*.so
    component=$1
    shift
    finishes "$@" $COUNTS /usr/bin/python3 "$SOURCE_DIR/tests/coll/collectives.py"
    served_all "$component"
}

# hpcc_is_served COMPONENT RANKS [NAME=VALUE...]
hpcc_is_served() {
    need_packaged hpcc "$(command -v hpcc)"
    component=$1
    shift
    sed "/ grid rows$/s/^[0-9]*/$(($1 / 2))/" "$SOURCE_DIR/tests/coll/hpccinf.txt" >hpccinf.txt
    rm -f hpccoutf.txt
    expect 0 layered "$@" OPENBLAS_NUM_THREADS=1 $COUNTS hpcc
    grep -qx Success=1 hpccoutf.txt || fail "$(cat hpccoutf.txt)"
    grep -qx "CommWorldProcs=$1" hpccoutf.txt
    failures=$(grep -E 'FAILED|^MPIRandomAccess.*_Errors=[^0]' hpccoutf.txt || true)
    equal "$failures" ""
    has "$err" "$component served allreduce: " "$component served bcast: " \
        "$component served alltoall: "
}

# Makes ./on_rank_1 NAME=VALUE COMMAND..., for `launch`. It adds the layer itself, since that may need a
# sanitizer which the shell lacks.
make_on_rank_1() {
    cat >on_rank_1 <<END
#!/bin/sh
setting=\$1
shift
[ "\${OMPI_COMM_WORLD_RANK:-\$PMI_RANK}" = 1 ] || setting=
exec env LD_PRELOAD="$LAYER" \${setting:+"\$setting"} "\$@"
END
    chmod +x on_rank_1
}
