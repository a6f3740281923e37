/* Which components a communicator gets, and what happens when ranks differ. */
#include "job.h"
#include "support.h"

#include <link.h>
#include <pthread.h>
#include <string.h>

#define ALL_SM "sm sm sm sm sm sm sm sm"
#define ALL_TUNED "tuned tuned tuned tuned tuned tuned tuned tuned"
#define MOODY "coll_moody_priority=90 "

static int find_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return strstr(object->dlpi_name, name) != NULL;
}

static void expect_only_sm_loaded(member *self)
{
    expect(self, dl_iterate_phdr(find_name, "mca_coll_sm.so"), "sm is not loaded");
    expect(self, !dl_iterate_phdr(find_name, "mca_coll_tuned.so"), "tuned is loaded");
    expect(self, !dl_iterate_phdr(find_name, "mca_coll_ml.so"), "ml is loaded");
}

static void bcast_lengths_1_to_5(member *self)
{
    for (size_t bytes = 1; bytes <= 5 && self->status == MCALOAD_OK; bytes++) {
        char text[6] = "";
        if (self->rank == 1)
            memcpy(text, "hello", bytes);
        self->status = mcaload_coll_bcast(self->comm, text, bytes, 1, &self->error);
        expect(self, self->status != MCALOAD_OK || !memcmp(text, "hello", bytes), "wrong text");
    }
}

TEST(one_node_gets_sm_and_loads_nothing_else)
{
    run_job_on(&(job){.ranks = 4, .body = expect_only_sm_loaded}, ALL_SM);
    assert_false(dl_iterate_phdr(find_name, "mca_coll_"));
}

TEST(several_nodes_get_tuned_until_ml_is_raised)
{
    run_job_on(&(job){.ranks = 4, .node_of = two_to_a_node}, ALL_TUNED);
    run_job_on(&(job){.ranks = 4, .node_of = two_to_a_node, .settings = "coll_ml_priority=35"},
               "ml ml ml ml ml ml ml ml");
    run_job_on(&(job){.ranks = 4, .settings = "coll=^sm,tuned"},
               "basic basic basic basic basic basic basic basic");
}

TEST(a_module_serves_some_functions_and_falls_back_for_some_calls)
{
    job work = {.ranks = 3,
                .settings = MOODY "coll_sm_max_bytes=3 coll_base_verbose=10",
                .body = bcast_lengths_1_to_5};
    run_job_on(&work, "sm moody sm sm sm sm sm sm");
    assert_int_equal(count_of(work.log, " on 3 ranks: "), 8);
    assert_has(work.log, "barrier on 3 ranks: sm\n");
    assert_has(work.log, "bcast on 3 ranks: moody, then sm, then tuned\n");
    assert_has(work.log, "allgather on 3 ranks: sm, then tuned\n");
    assert_has(work.log, "moody served bcast: 2 calls\n");
    assert_has(work.log, "sm served bcast: 2 calls\n");
    assert_has(work.log, "tuned served bcast: 1 call\n");
}

TEST(nothing_is_logged_by_default)
{
    job work = {.ranks = 4, .node_of = two_to_a_node, .body = bcast_lengths_1_to_5};
    run_job_on(&work, ALL_TUNED);
    assert_string_equal(work.log, "");
}

static void call_barrier(member *self)
{
    self->status = mcaload_coll_barrier(self->comm, &self->error);
}

TEST(a_call_that_no_module_takes_is_an_error_on_all_ranks)
{
    job work = {.ranks = 3,
                .settings = MOODY "coll=moody coll_base_verbose=1",
                .body = bcast_lengths_1_to_5};
    assert_all_fail(&work, MCALOAD_ERR_NONE, "moody declined this bcast (the length is odd)");
    assert_has(work.log, "barrier on 3 ranks: no component\n");
    work.body = call_barrier;
    assert_all_fail(&work, MCALOAD_ERR_NONE, "no selected component offers barrier");
}

TEST(no_module_at_all_is_an_error_with_the_reasons)
{
    assert_all_fail(&(job){.ranks = 4, .node_of = two_to_a_node, .settings = "coll=sm"},
                    MCALOAD_ERR_NONE, "ranks 0 and 2 are on different nodes");
    assert_all_fail(&(job){.ranks = 2, .settings = "mca_base_component_path=."}, MCALOAD_ERR_NONE,
                    "check mca_base_component_path");
}

TEST(a_module_that_one_rank_cannot_use_is_dropped_by_all)
{
    static const char *const moods[] = {"query_fails",     "query_declines", "enable_fails",
                                        "enable_declines", "hollow",         "idle"};
    for (size_t i = 0; i < sizeof moods / sizeof *moods; i++)
        for (int rank = 0; rank < 5; rank += 2)
            run_job_on(&(job){.ranks = 5,
                              .settings = MOODY,
                              .odd_settings = formatted("coll_moody_mood=%s", moods[i]),
                              .odd_rank = rank,
                              .body = bcast_lengths_1_to_5},
                       ALL_SM);
}

TEST(a_failed_enable_is_a_printable_warning_or_an_error_if_asked_for)
{
    const char *message = "moody could not be enabled on rank 2: the caf\xc3\xa9 is ?[31mshut??";
    job work = {.ranks = 4,
                .settings = MOODY,
                .odd_settings = "coll_moody_mood=enable_fails",
                .odd_rank = 2};
    run_job_on(&work, ALL_SM);
    assert_int_equal(count_of(work.log, "warning: "), 1);
    assert_has(work.log, message);
    work.settings = MOODY "coll=moody,basic";
    assert_all_fail(&work, MCALOAD_ERR_COMPONENT, message);
}

TEST(a_different_setting_is_named_on_all_ranks)
{
    job work = {.ranks = 5, .odd_settings = "coll_tuned_allreduce_ring_bytes=1", .odd_rank = 3};
    assert_all_fail(&work, MCALOAD_ERR_RANKS, "coll_tuned_allreduce_ring_bytes");
    work.odd_settings = "coll_sm_fragment_bytes=64";
    assert_all_fail(&work, MCALOAD_ERR_RANKS, "coll_sm_fragment_bytes");
    work.odd_settings = "coll=^tuned";
    assert_all_fail(&work, MCALOAD_ERR_RANKS, "tuned");
    work.odd_settings = "coll_sm_spins=0 coll_base_verbose=1";
    run_job_on(&work, ALL_SM);
}

TEST(a_missing_file_is_named_on_all_ranks)
{
    must("cp \"$BUILD_DIR\"/lib/mcaload/mca_coll_*.so . && rm mca_coll_tuned.so");
    assert_all_fail(&(job){.ranks = 3, .odd_settings = "mca_base_component_path=.", .odd_rank = 1},
                    MCALOAD_ERR_RANKS, "tuned");
}

TEST(a_rank_whose_framework_does_not_open_tells_the_others)
{
    job work = {.ranks = 6, .odd_settings = "coll_sm_spins=plenty", .odd_rank = 4};
    run_job(&work);
    for (int rank = 0; rank < work.ranks; rank++) {
        const member *seen = &work.members[rank];
        assert_int_equal(seen->status, rank == 4 ? MCALOAD_ERR_SETTING : MCALOAD_ERR_RANKS);
        assert_has(seen->error.message, "coll_sm_spins");
        if (rank != 4)
            assert_has(seen->error.message, "rank 4 cannot join");
    }
}

TEST(a_bad_fragment_size_is_explained)
{
    assert_all_fail(&(job){.ranks = 2, .settings = "coll=sm coll_sm_fragment_bytes=100"},
                    MCALOAD_ERR_COMPONENT, "multiple of 64");
}

static void expect_usage_error(member *self, mcaload_status status, const char *part)
{
    expect(self, status == MCALOAD_ERR_USAGE && strstr(self->error.message, part),
           "expected '%s', got %d: %.100s", part, status, self->error.message);
}

static void misuse(member *self)
{
    mcaload_coll_comm *comm = self->comm;
    mcaload_error *error = &self->error;
    const mcaload_coll_type type = MCALOAD_COLL_INT32;
    const mcaload_coll_op sum = MCALOAD_COLL_SUM;
    int32_t data[8] = {0};
    expect_usage_error(self, mcaload_coll_barrier(NULL, error), "is NULL");
    expect_usage_error(self, mcaload_coll_bcast(comm, data, 4, 2, error), "from 0 to 1");
    expect_usage_error(self, mcaload_coll_bcast(comm, data, 4, -1, error), "root is -1");
    expect_usage_error(self, mcaload_coll_bcast(comm, NULL, 4, 0, error), "buffer is NULL");
    expect_usage_error(self, mcaload_coll_reduce(comm, data, NULL, 1, type, sum, self->rank, error),
                       "buffer is NULL");
    expect_usage_error(self, mcaload_coll_allreduce(comm, data, data, 1, 99, sum, error),
                       "type 99");
    expect_usage_error(self, mcaload_coll_allreduce(comm, data, data, 1, type, 10, error),
                       "operation 10");
    expect_usage_error(
        self,
        mcaload_coll_allreduce(comm, data, data, 1, MCALOAD_COLL_FLOAT, MCALOAD_COLL_BOR, error),
        "do not go together");
    expect_usage_error(self, mcaload_coll_gather(comm, data, NULL, 4, self->rank, error),
                       "buffer is NULL");
    expect_usage_error(self, mcaload_coll_scatter(comm, NULL, data, 4, self->rank, error),
                       "buffer is NULL");
    expect_usage_error(
        self, mcaload_coll_gather(comm, data + !self->rank, data, 4, self->rank, error), "overlap");
    expect_usage_error(self,
                       mcaload_coll_scatter(comm, data, data + !self->rank, 4, self->rank, error),
                       "overlap");
    expect_usage_error(self, mcaload_coll_allreduce(comm, data, data + 1, 2, type, sum, error),
                       "overlap");
    expect_usage_error(self, mcaload_coll_allgather(comm, data + !self->rank, data, 4, error),
                       "overlap");
    expect_usage_error(self, mcaload_coll_allgather(comm, data, data, SIZE_MAX / 2 + 1, error),
                       "larger than any buffer");
    expect_usage_error(self, mcaload_coll_alltoall(comm, data, data + 1, 4, error), "overlap");
    expect_usage_error(self, mcaload_coll_alltoall(comm, data, NULL, 4, error), "buffer is NULL");
    expect(self, mcaload_coll_bcast(comm, NULL, 0, 0, NULL) == MCALOAD_OK, "an empty bcast failed");
    bcast_lengths_1_to_5(self);
}

TEST(bad_arguments_are_refused_and_change_nothing)
{
    run_job_on(&(job){.ranks = 2, .body = misuse}, ALL_SM);

    mcaload_error error;
    mcaload_coll_threads *threads;
    mcaload_coll_comm *comm;
    assert_int_equal(mcaload_coll_threads_new(0, &threads, &error), MCALOAD_ERR_USAGE);
    assert_int_equal(mcaload_coll_threads_new(1, &threads, &error), MCALOAD_OK);
    assert_null(mcaload_coll_threads_transport(threads, 1));
    mcaload_coll_transport transport = *mcaload_coll_threads_transport(threads, 0);
    assert_int_equal(mcaload_coll_comm_new(NULL, &transport, &comm, &error), MCALOAD_ERR_USAGE);
    assert_has(error.message, "needs a framework");
    transport.size = 0;
    assert_int_equal(mcaload_coll_comm_new(NULL, &transport, &comm, &error), MCALOAD_ERR_USAGE);
    assert_has(error.message, "the transport needs");
    assert_null(comm);
    mcaload_coll_threads_free(threads);
}

static pthread_barrier_t all_made;

static void disagree_on_a_length(member *self)
{
    int32_t data[2] = {0};
    pthread_barrier_wait(&all_made); /* or a slow rank would fail earlier, in its start-up */
    self->status = mcaload_coll_allreduce(self->comm, data, data, self->rank == 2 ? 2 : 1,
                                          MCALOAD_COLL_INT32, MCALOAD_COLL_SUM, &self->error);
    expect(self, mcaload_coll_barrier(self->comm, NULL) == MCALOAD_ERR_USAGE, "still usable");
}

TEST(threads_that_disagree_on_a_length_all_fail)
{
    pthread_barrier_init(&all_made, NULL, 4);
    assert_all_fail(&(job){.ranks = 4, .settings = "coll=tuned", .body = disagree_on_a_length},
                    MCALOAD_ERR_COMPONENT, "same sizes");
}
