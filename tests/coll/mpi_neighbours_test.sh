# The layer beside what else a process holds: a GPU's libraries, another MPI library, a profiler.
# shellcheck shell=sh disable=SC2154,SC2016,SC2031
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"

test_one_gpu_aware_rank_keeps_all_away_unless_buffers_are_in_host_memory() {
    need_mpi
    make_on_rank_1
    echo 'int MPIX_Query_cuda_support(void) { return 1; }' | shared_object gpu.so
    gpu="LD_PRELOAD=$LAYER:$PWD/gpu.so"
    echo 'int module;' | shared_object libuct_rocm.so.0
    for sign in "$gpu" I_MPI_OFFLOAD=1 "LD_PRELOAD=$LAYER:$PWD/libuct_rocm.so.0"; do
        expect 0 launch 2 ./on_rank_1 "$sign" $COUNTS "$PROGRAM" pending
        occurs 1 "$err" "on rank 1 says that it is GPU-aware"
        has "$err" coll_base_host_buffers=true
        lacks "$err" " served "
    done
    expect 0 launch 2 ./on_rank_1 "$gpu" $COUNTS MCALOAD_MCA_coll_base_host_buffers=true \
        "$PROGRAM" pending
    has "$err" "sm served allreduce"
    lacks "$err" GPU-aware
}

test_rocms_runtime_counts_only_if_the_library_cannot_be_asked() {
    need_mpi
    echo 'int runtime;' | shared_object libhsa-runtime64.so.1
    finishes 1 LD_PRELOAD="$LAYER:$PWD/libhsa-runtime64.so.1" $COUNTS "$PROGRAM" pending
    if nm -D "$(mpi_of "$LAYER")" | grep -qE 'MPIX_(Query_rocm|GPU_query)_support'; then
        has "$err" "sm served allreduce"
    else
        has "$err" "libhsa-runtime64.so on rank 0 says that it is GPU-aware"
        lacks "$err" " served "
    fi
}

test_a_library_is_known_by_its_handles_and_not_by_its_name() {
    need_mpi
    name="Derived MPI" handles=
    if is_mpich; then name="Like Open MPI" handles="int ompi_mpi_comm_world;"; fi
    shared_object renamed.so <<END
#include <string.h>
int PMPI_Get_library_version(char *text, int *length)
{
    *length = (int)strlen(strcpy(text, "$name"));
    return 0;
}
END
    finishes 1 LD_PRELOAD="$PWD/renamed.so:$LAYER" $COUNTS "$PROGRAM" pending
    has "$err" "sm served allreduce"

    echo "$handles int PMPI_Comm_remote_group(void) { return 0; }" | shared_object other.so
    expect 1 layered 1 LD_PRELOAD="$LAYER:$PWD/other.so" "$PROGRAM" pending
    has "$err" "built for another MPI library"
}

# stand_in NAME SOURCE [FLAG...] makes lib/NAME, an MPI library that holds SOURCE too.
stand_in() {
    file=$1 more=$2
    shift 2
    lib "$file" "$@" <<END
$more
int MPI_Init(void) { return 0; }
int PMPI_Init(void) { return 0; }
int MPI_Init_thread(void) { return 0; }
int PMPI_Init_thread(void) { return 0; }
int MPI_Session_init(void) { return 0; }
int PMPI_Session_init(void) { return 0; }
int PMPI_Comm_remote_group(void) { return 0; }
END
}

# is_refused_however_reached NAME: a program starts lib/NAME by itself, through a library and through
# dlopen. Each works alone, and ends with the message under the layer.
is_refused_however_reached() {
    echo 'int start(void); int main(void) { return start(); }' >main.c
    cat >opener.c <<'END'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("libsolver.so", RTLD_NOW), "start"))(); }
END
    expect 0 "$CC" opener.c -o opener -ldl
    export LD_LIBRARY_PATH="$PWD/lib" ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
    for entry in MPI_Init PMPI_Init MPI_Init_thread PMPI_Init_thread MPI_Session_init \
        PMPI_Session_init; do
        echo "int $entry(void); int start(void) { return $entry(); }" >solver.c
        lib libsolver.so "lib/$1" <solver.c
        expect 0 "$CC" main.c solver.c "lib/$1" -o direct
        expect 0 "$CC" main.c lib/libsolver.so -o indirect
        for program in ./direct ./indirect ./opener; do
            expect 0 $program
            expect 1 env LD_PRELOAD="$LAYER" $program
            has "$err" "built for another MPI library than this program's ($PWD/lib/$1)"
        done
    done
}

test_the_other_family_is_refused_however_it_is_reached() {
    need_mpi
    handles=
    if is_mpich; then handles="int ompi_mpi_comm_world;"; fi
    stand_in libother.so.1 "$handles"
    is_refused_however_reached libother.so.1
}

# Such a library may be a front for one of the layer's own family.
test_the_standard_abi_is_refused_however_it_is_reached() {
    need_mpi
    own=$(mpi_of "$LAYER")
    stand_in libmpi_abi.so.1 "" "$own" -Wl,-rpath,"${own%/*}"
    is_refused_however_reached libmpi_abi.so.1
    stand_in librenamed.so.1 "int PMPI_Abi_get_version(int *a, int *b) { return *a = 1, *b = 0; }" \
        "$own" -Wl,-rpath,"${own%/*}"
    is_refused_however_reached librenamed.so.1
}

test_another_library_is_harmless_behind_the_one_that_the_program_links() {
    need_mpi
    stand_in libother.so.1 ""
    echo 'int unused;' | lib libsolver.so lib/libother.so.1 "$RPATH"
    finishes 1 LD_PRELOAD="$LAYER:$PWD/lib/libsolver.so" $COUNTS "$PROGRAM" pending
    has "$err" "sm served allreduce"
}

test_a_program_on_a_serial_stub_is_left_alone() {
    need_mpi
    echo 'int MPI_Init(void) { return 0; } int MPI_Finalize(void) { return 0; }' | lib libstub.so
    echo 'int MPI_Init(void), MPI_Finalize(void); int main(void) { return MPI_Init() || MPI_Finalize(); }' >main.c
    expect 0 "$CC" main.c lib/libstub.so -o serial -Wl,-rpath,"$PWD/lib"
    expect 0 env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD="$LAYER" ./serial
}

# make_profiler FILE NEXT, where the macro NEXT(name) gives the function to go on to. Handles pass
# through as longs, so it needs no header.
make_profiler() {
    shared_object "$1" -D_GNU_SOURCE "-DNEXT(name)=((int (*)())$2)" <<'END'
#include <dlfcn.h>
#include <stdio.h>
int PMPI_Init_thread(), PMPI_Barrier(), PMPI_Finalize();
static int starts, barriers;
int MPI_Init_thread(int *count, char ***words, int needed, int *provided)
{
    return starts++, NEXT(MPI_Init_thread)(count, words, needed, provided);
}
int MPI_Barrier(long comm) { return barriers++, NEXT(MPI_Barrier)(comm); }
int MPI_Finalize(void)
{
    printf("saw %d start and %d barriers\n", starts, barriers);
    return NEXT(MPI_Finalize)();
}
END
}

test_a_profiler_on_either_side_sees_each_call_once() {
    need_mpi
    make_profiler linking.so 'P##name'
    make_profiler looking.so 'dlsym(RTLD_NEXT, #name)'
    for order in "$PWD/linking.so:$LAYER" "$PWD/looking.so:$LAYER" "$LAYER:$PWD/linking.so"; do
        finishes 2 LD_PRELOAD="$order" $COUNTS "$PROGRAM" pending
        occurs 2 "$out" "saw 1 start and 2 barriers"
        has "$err" "sm served barrier: 2 calls"
    done

    # Rank 1's barriers would go past the layer, and rank 0's into it.
    make_on_rank_1
    expect 0 launch 2 ./on_rank_1 LD_PRELOAD="$LAYER:$PWD/looking.so" $COUNTS "$PROGRAM" pending
    occurs 1 "$out" "saw 1 start and 2 barriers"
    has "$err" "looking.so on rank 1 may pass collectives straight to the library"
    lacks "$err" " served "
}
