# Fortran programs under the layer, against the same programs left alone.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"

# is_served_with BINDING
is_served_with() {
    need_mpi
    mpicc=$(sed -n 's/^MPI_C_COMPILER:[A-Z]*=//p' "$BUILD_DIR/CMakeCache.txt")
    mpifort=$(echo "$mpicc" | sed 's/mpicc\([^/]*\)$/mpifort\1/')
    "$mpifort" --version 2>&1 | grep -q 'GNU Fortran' || skip "gfortran behind $mpifort"
    cat >part.c <<'END'
#include <mpi.h>
void c_bcast(int *value) { MPI_Bcast(value, 1, MPI_INTEGER, 1, MPI_COMM_WORLD); }
void c_sum(int *value) { MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD); }
END
    expect 0 "$mpicc" -c part.c
    expect 0 "$mpifort" -w -std=legacy -ffree-line-length-none "-D$1" -o program \
        "$SOURCE_DIR/tests/coll/fortran.F90" part.o -Wl,-rpath,"$(dirname "$(mpi_of "$LAYER")")"
    expect 0 launch 3 ./program
    alone=$out
    has "$alone" "mixed: 111 222 3 3"
    expect 0 layered 3 $COUNTS ./program
    equal "$out" "$alone"
    has "$err" "sm served barrier: 1 call" "sm served bcast: 4 calls" "sm served reduce: 52 calls" \
        "sm served allreduce: 56 calls" "sm served allgather: 1 call" "sm served alltoall: 2 calls" \
        "sm served gather: 1 call" "sm served scatter: 1 call"
}

test_mpif_h_is_served() {
    is_served_with MPIF_H
}

test_use_mpi_is_served() {
    is_served_with USE_MPI
}

test_use_mpi_f08_is_served() {
    is_served_with USE_F08
}
