# UCC under unmodified MPI programs. tests/coll/install-ucc fetches one.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"
UCC=MCALOAD_MCA_coll_ucc_priority=90

need_ucc() {
    [ -e "$BUILD_DIR/lib/mcaload/mca_coll_ucc.so" ] || skip "UCC; configure with -DUCC_ROOT"
    need_mpi
}

# in_each_setting CHECK runs it on 2 and 4 ranks, local and in a namespace.
in_each_setting() {
    need_ucc
    for size in 2 4; do
        "$1" ucc $size $UCC MCALOAD_MCA_coll_ucc_isolation=local
        has "$err" "mca_coll_ucc.so with RTLD_LOCAL"
        "$1" ucc $size $UCC MCALOAD_MCA_coll_ucc_isolation=namespace
        has "$err" "mca_coll_ucc.so in a namespace"
    done
}

test_it_is_not_loaded_until_its_priority_is_raised() {
    need_ucc
    finishes 1 $COUNTS "$PROGRAM" pending
    has "$err" "coll/ucc: left out: priority 0"
}

test_it_gives_the_librarys_own_results() {
    need_ucc
    finishes 3 $UCC $COUNTS "$PROGRAM" results complex bits datatypes pending crossed unfreed \
        callbacks idup bad_arguments unequal_sizes
    served_all ucc
}

test_threads_make_and_use_teams_at_once() {
    need_ucc
    finishes 2 $UCC $COUNTS "$PROGRAM" threads communicators finalize
    occurs 3 "$err" "ucc served allreduce: 10 calls"
    occurs 6 "$err" "ucc served allreduce: 5 calls"
}

test_one_context_serves_all_communicators_and_they_leave_nothing_behind() {
    need_ucc
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer, whose allocator keeps freed memory"
    finishes 2 $UCC MCALOAD_MCA_coll=ucc $COUNTS "$PROGRAM" churn crowd
    occurs 2802 "$err" "ucc served allreduce: 1 call"
}

test_a_rank_on_which_ucc_cannot_start_takes_all_to_the_next_component() {
    need_ucc
    make_on_rank_1
    for case in "UCC_CLS=nonesuch:UCC cannot read its settings" "UCC_TLS=nonesuch:UCC did not start" \
        "UCX_TLS=nonesuch:UCC cannot make a team"; do
        expect 0 launch 2 ./on_rank_1 "${case%:*}" $UCC $COUNTS "$PROGRAM" pending
        has "$err" "${case#*:}" "sm served allreduce"
    done
}

test_a_host_with_no_job_communicator_gets_a_context_of_its_own() {
    need_ucc
    expect 0 launch 2 env $UCC "$BUILD_DIR/tests/coll/coll_mpi_host"
    occurs 2 "$out" "ucc counts 2"
}

# The program fails if the MPI library's UCX misses an unmap.
test_beside_the_mpi_librarys_own_ucx_it_is_refused_until_both_use_one_copy() {
    need_ucc
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer, which hooks munmap too"
    ! is_mpich || skip "Open MPI"
    "${MPIEXEC%/*}/ompi_info" --parsable | grep -q '^mca:pml:ucx:' || skip "Open MPI with UCX"
    libucs=$(ldd "$BUILD_DIR/lib/mcaload/mca_coll_ucc.so" | awk '$1 ~ /^libucs/ { print $3 }')
    case $libucs in /usr/lib/* | /lib/*) skip "a UCC with a UCX of its own" ;; esac
    PML=ucx
    for isolation in auto namespace; do
        finishes 2 $UCC MCALOAD_MCA_coll_ucc_isolation=$isolation $COUNTS "$PROGRAM" unmaps
        has "$err" "[hook-conflict]" "sm served allreduce"
    done
    finishes 2 $UCC LD_LIBRARY_PATH="${libucs%/*}" $COUNTS "$PROGRAM" unmaps results
    served_all ucc
}

test_it_serves_mpi4py() {
    in_each_setting mpi4py_is_served
}

test_it_serves_hpcc() {
    in_each_setting hpcc_is_served
}
