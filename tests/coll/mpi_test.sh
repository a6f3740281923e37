# Unmodified MPI programs under the layer.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"

test_every_component_gives_the_librarys_own_results() {
    for case in basic:2 ml:3 tuned:3 sm:4; do
        finishes "${case#*:}" $COUNTS MCALOAD_MCA_coll="${case%:*}" MCALOAD_MCA_coll_ml_priority=1 \
            "$PROGRAM" results datatypes pending crossed
        served_all "${case%:*}"
    done
}

test_ranks_with_different_datatypes_are_all_served() {
    finishes 3 $COUNTS "$PROGRAM" datatypes absolute
    has "$err" "sm served bcast: 14 calls" "sm served allgather: 25 calls" \
        "sm served alltoall: 24 calls"
}

test_a_long_message_that_one_rank_would_have_to_pack_goes_to_the_library() {
    finishes 2 $COUNTS "$PROGRAM" bulky
    has "$err" "sm served bcast: 1 call" "sm served alltoall: 1 call"
}

test_other_operations_intercommunicators_and_errors_fall_through() {
    finishes 3 $COUNTS "$PROGRAM" others
    lacks "$err" " served "
}

test_threads_communicators_and_finalize_keep_their_meaning() {
    finishes 2 $COUNTS "$PROGRAM" threads communicators finalize
    occurs 3 "$err" "sm served allreduce: 10 calls"
    occurs 6 "$err" "sm served allreduce: 5 calls"
    has "$err" "allreduce on 1 rank: sm"
}

test_a_delete_callback_is_served_and_leaves_nothing_to_the_next_communicator() {
    finishes 2 $COUNTS "$PROGRAM" callbacks
    [ "$(echo "$err" | grep -c "sm served allreduce: 2 calls")" -ge 9 ] || fail "$err"
    finishes 2 "$PROGRAM" lingering
}

test_a_first_collective_does_not_wait_for_another_communicator_to_be_copied() {
    finishes 2 $COUNTS "$PROGRAM" dup_in_threads idup
    occurs 3 "$err" "sm served allreduce: 1 call"
}

test_communicators_are_small_and_leave_nothing_behind() {
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer, whose allocator keeps freed memory"
    finishes 2 "$PROGRAM" churn crowd
    finishes 2 MCALOAD_MCA_coll_ml_priority=90 "$PROGRAM" crowd
}

# The vendor's `disable` waits for every rank, so any two orders would deadlock.
test_communicators_that_are_never_freed_are_disabled_with_the_job_last() {
    need_mpi
    make_on_rank_1
    expect 0 launch 3 ./on_rank_1 AS_FORTRAN=1 MCALOAD_MCA_coll_vendor_priority=90 \
        MCALOAD_MCA_mca_base_component_path="$BUILD_DIR/tests/coll/components" "$PROGRAM" unfreed
    occurs 3 "$out" "is done"
    has "$err" "disabled on job ranks 0 1 of 3" "disabled on job ranks 1 2 of 3" \
        "disabled on job ranks 2 0 of 3"
    lacks "$err" "cut off"
    equal "$(echo "$err" | grep -o 'disabled on .*ranks 0 .*' | tail -n 1)" \
        "disabled on the job's own ranks 0 1 2 of 3"
}

test_a_communicator_with_a_spawned_process_goes_to_the_library() {
    need_mpi
    ! is_mpich || skip "Open MPI: MPICH cannot spawn over UCX"
    BTL=self,tcp
    expect 0 layered 2 $COUNTS "$PROGRAM" spawn
    occurs 3 "$out" "is done"
    occurs 1 "$err" "sm served allreduce: 1 call"
}

test_a_sessions_communicator_outlives_finalize() {
    need_mpi
    nm -D "$LAYER" | grep -q MPI_Session_init || skip "an MPI library with sessions"
    finishes 2 $COUNTS "$PROGRAM" session
    occurs 1 "$err" "sm served allreduce: 1 call"
}

test_calls_that_no_component_takes_go_to_the_library() {
    finishes 2 MCALOAD_MCA_coll=^sm,tuned,basic "$PROGRAM" datatypes
    occurs 1 "$err" "using the MPI library's collectives"
    finishes 2 $COUNTS MCALOAD_MCA_coll=sm MCALOAD_MCA_coll_sm_max_bytes=8 "$PROGRAM" \
        datatypes pending
    has "$err" "sm served allreduce"
    lacks "$err" "served bcast" "served alltoall"
}

test_one_gpu_aware_rank_keeps_all_away_unless_buffers_are_in_host_memory() {
    need_mpi
    make_on_rank_1
    echo 'int MPIX_Query_cuda_support(void) { return 1; }' | shared_object gpu.so
    gpu="LD_PRELOAD=$LAYER:$PWD/gpu.so"
    for sign in "$gpu" I_MPI_OFFLOAD=1; do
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

test_a_profiler_behind_the_layer_still_sees_the_start_and_the_end() {
    shared_object profiler.so <<'END'
#include <stdio.h>
int PMPI_Init_thread(int *, char ***, int, int *), PMPI_Finalize(void);
int MPI_Init_thread(int *count, char ***words, int needed, int *provided)
{
    puts("profiling");
    return PMPI_Init_thread(count, words, needed, provided);
}
int MPI_Finalize(void) { return puts("profiled"), PMPI_Finalize(); }
END
    finishes 2 LD_PRELOAD="$LAYER:$PWD/profiler.so" $COUNTS "$PROGRAM" pending
    has "$out" profiling profiled
    occurs 1 "$err" "allreduce on 2 ranks: sm"
}

test_a_bad_setting_on_one_rank_is_an_error_on_all() {
    need_mpi
    make_on_rank_1
    expect 0 launch 3 ./on_rank_1 MCALOAD_MCA_coll_sm_spins=plenty "$PROGRAM" failures
    occurs 3 "$out" "is done"
    occurs 3 "$err" plenty
    occurs 2 "$err" "rank 1 cannot join"
}

test_a_different_setting_on_one_rank_ends_the_job_by_default() {
    need_mpi
    make_on_rank_1
    if launch 2 ./on_rank_1 MCALOAD_MCA_coll_sm_fragment_bytes=64 "$PROGRAM" pending >log 2>&1; then
        fail "the job succeeded"
    fi
    has "$(cat log)" coll_sm_fragment_bytes
    lacks "$(cat log)" "is done"
}

test_a_host_can_use_the_transport_directly() {
    need_mpi
    expect 0 launch 2 "$BUILD_DIR/tests/coll/coll_mpi_host"
    occurs 2 "$out" "sm counts 2 in a job of 2"
}

test_the_layer_exports_only_what_it_wraps() {
    need_mpi
    equal "$(nm -D --defined-only "$LAYER" | sed 's/.* //; s/_c$//; /MPI_Session_init/d' |
        LC_ALL=C sort -u | xargs)" \
        "MPI_Allgather MPI_Allreduce MPI_Alltoall MPI_Barrier MPI_Bcast MPI_Comm_disconnect \
MPI_Comm_free MPI_Finalize MPI_Init MPI_Init_thread MPI_Reduce PMPI_Comm_disconnect PMPI_Comm_free \
PMPI_Init PMPI_Init_thread mcaload_coll_mpi_free mcaload_coll_mpi_new"
}

test_mpi4py_gets_right_answers() {
    mpi4py_is_served sm 3
}

test_hpcc_succeeds() {
    hpcc_is_served sm 2
}
