# Unmodified MPI programs under the layer.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"

test_every_component_gives_the_librarys_own_results_and_errors() {
    for case in basic:2 ml:3 tuned:5 sm:4; do
        finishes "${case#*:}" $COUNTS MCALOAD_MCA_coll="${case%:*}" MCALOAD_MCA_coll_ml_priority=1 \
            "$PROGRAM" results complex bits datatypes pending crossed crossed_reductions \
            bad_arguments bad_on_one_rank unequal_sizes
        served_all "${case%:*}"
    done
}

test_rules_choose_by_size_and_ranks_may_differ_across_their_bounds() {
    rules=allreduce:64k-:ml,alltoall:basic,bcast:8-:ml,reduce:8-:tuned,gather:8-:ml,scatter:-4:basic
    finishes 3 $COUNTS MCALOAD_MCA_coll_ml_priority=1 MCALOAD_MCA_coll_base_rules=$rules \
        "$PROGRAM" results datatypes bad_arguments unequal_sizes
    has "$err" "ml served allreduce: 6 calls" "sm served allreduce" "basic served alltoall" \
        "tuned served reduce" "ml served gather" "basic served scatter" "sm served scatter"
    lacks "$err" "sm served alltoall" "tuned served allreduce"
    finishes 2 MCALOAD_MCA_coll_base_rules=$rules "$PROGRAM" failures
    occurs 2 "$err" "set coll_ml_priority to 1"
}

test_ranks_with_different_datatypes_are_all_served() {
    finishes 3 $COUNTS "$PROGRAM" datatypes absolute
    has "$err" "sm served bcast: 14 calls" "sm served allgather: 25 calls" \
        "sm served alltoall: 24 calls" "sm served gather: 25 calls" "sm served scatter: 24 calls"
}

test_logical_and_bitwise_operations_are_served_on_the_types_that_allow_them() {
    finishes 3 $COUNTS "$PROGRAM" bits
    has "$err" "sm served allreduce: 42 calls" "sm served reduce: 42 calls"
}

test_a_gather_or_scatter_that_open_mpi_forgives_still_works() {
    need_mpi
    is_mpich || finishes 3 "$PROGRAM" forgiven
}

test_a_long_message_that_one_rank_would_have_to_pack_goes_to_the_library() {
    finishes 2 $COUNTS "$PROGRAM" bulky
    has "$err" "sm served bcast: 1 call" "sm served alltoall: 1 call" "sm served gather: 6 calls" \
        "sm served scatter: 6 calls"
}

# It gets the sums, as sums of reals, and sm gets the products and the bitwise operation.
test_a_component_of_an_older_release_gets_no_newer_type_or_operation() {
    need_mpi
    frozen=$SOURCE_DIR/tests/abi/frozen-0.2
    expect 0 "$CC" -H -fPIC -shared -I"$frozen" "$frozen/coll_component.c" -o mca_coll_old.so
    has "$err" frozen-0.2/mcaload/coll.h
    finishes 2 MCALOAD_MCA_mca_base_component_path="$PWD:$BUILD_DIR/lib/mcaload" $COUNTS \
        "$PROGRAM" short_complex short_bits
    has "$err" "old served allreduce: 1 call" "old served reduce: 1 call" \
        "sm served allreduce: 2 calls" "sm served reduce: 1 call"
}

test_a_bcast_of_another_size_fails_as_it_does_in_the_library() {
    finishes 2 "$PROGRAM" unequal_with_gaps
    capture layered 2 "$PROGRAM" truncated
    [ "$status" != 0 ] || fail "the job succeeded"
    has "$err" "the root sent 65536 bytes, but rank 1 expects 32768"
    lacks "$out" "is done"
}

test_a_rank_with_no_memory_to_pack_takes_all_to_the_library_or_uses_its_stack() {
    need_mpi
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer, which has its own malloc"
    make_on_rank_1
    shared_object stingy.so -D_GNU_SOURCE <<'END'
#include <dlfcn.h>
#include <string.h>
void *__libc_malloc(size_t);
void *malloc(size_t bytes)
{
    static int granted; /* the first is for MPI_COMM_WORLD's channel */
    Dl_info caller;
    if (bytes < 200 && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "libmcaload-mpi") && granted++)
        return NULL;
    return __libc_malloc(bytes);
}
END
    expect 0 launch 2 ./on_rank_1 LD_PRELOAD="$PWD/stingy.so:$LAYER" $COUNTS "$PROGRAM" datatypes
    occurs 2 "$out" "is done"
    has "$err" "sm served bcast: 13 calls" "sm served allgather: "
    lacks "$err" "sm served allgather: 24 calls"
}

test_the_librarys_own_collectives_for_files_and_windows_stay_right() {
    finishes 2 OMPI_MCA_io=^ompio $COUNTS "$PROGRAM" files
    has "$err" "sm served bcast"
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

test_a_communicator_takes_over_from_a_freed_one_with_the_same_ranks() {
    taken="takes over the modules of a freed one"
    finishes 3 $COUNTS "$PROGRAM" succession
    occurs 8 "$err" "$taken"
    occurs 10 "$err" "sm served allreduce: 1 call"
    finishes 2 $COUNTS "$PROGRAM" opposite_orders
    occurs 4 "$err" "$taken"
    for component in sm tuned; do
        finishes 2 $COUNTS MCALOAD_MCA_coll=$component "$PROGRAM" left_over
        lacks "$err" "$taken"
    done
    make_on_rank_1
    expect 0 launch 2 ./on_rank_1 MCALOAD_MCA_coll_base_spare_comms=0 $COUNTS "$PROGRAM" succession
    occurs 10 "$err" "sm served allreduce: 1 call"
    lacks "$err" "$taken"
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

need_sessions() {
    nm -D "$LAYER" | grep -q MPI_Comm_create_from_group || skip "an MPI library with sessions"
}

test_a_sessions_communicator_outlives_finalize() {
    need_mpi
    need_sessions
    finishes 2 $COUNTS "$PROGRAM" session
    occurs 1 "$err" "sm served allreduce: 1 call"
}

test_a_sessions_collective_may_cross_init_or_finalize() {
    need_mpi
    is_mpich || skip "MPICH, in which those two do not wait for the other ranks"
    need_sessions
    finishes 2 "$PROGRAM" session_across_finalize
    finishes 2 "$PROGRAM" session_before_init
    occurs 1 "$err" "using the MPI library's collectives"
}

test_calls_that_no_component_takes_go_to_the_library() {
    finishes 2 MCALOAD_MCA_coll=^sm,tuned,basic "$PROGRAM" datatypes
    occurs 1 "$err" "using the MPI library's collectives"
    finishes 2 $COUNTS MCALOAD_MCA_coll=sm MCALOAD_MCA_coll_sm_max_bytes=8 "$PROGRAM" \
        datatypes pending
    has "$err" "sm served allreduce"
    lacks "$err" "served bcast" "served alltoall"
}

# Each job waits some seconds for the missing rank, so the two run side by side.
test_a_rank_without_the_layer_keeps_all_away() {
    need_mpi
    make_on_rank_1
    export MCALOAD_MCA_coll_base_verbose=10
    launch 3 ./on_rank_1 LD_PRELOAD= "$PROGRAM" pending datatypes >without_1 2>&1 &
    # shellcheck disable=SC2016
    expect 0 launch 2 sh -c '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export LD_PRELOAD="$0"
        exec "$@"' "$LAYER" "$PROGRAM" pending datatypes
    occurs 2 "$out" "is done"
    occurs 1 "$err" "rank 0 has no layer"
    wait $!
    occurs 3 "$(cat without_1)" "is done"
    has "$(cat without_1)" "rank 1 has no layer"
    lacks "$err$(cat without_1)" " served "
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
    names=$(nm -D --defined-only "$LAYER" | sed 's/.* //; s/_c$//; /_from_group/d' | LC_ALL=C sort -u)
    wrapped="Allgather Allreduce Alltoall Barrier Bcast Comm_disconnect Comm_free Finalize Gather \
Init Init_thread Reduce Scatter Session_init"
    equal "$(echo "$names" | sed 's/^P*MPI_//' | xargs)" \
        "$wrapped $wrapped mcaload_coll_mpi_free mcaload_coll_mpi_new"
}

test_mpi4py_gets_right_answers() {
    mpi4py_is_served sm 3
}

test_hpcc_succeeds() {
    hpcc_is_served sm 2
}
