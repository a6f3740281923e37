/* Checked calls, with ranks that differ in size or abstain, in every component. */
#include "job.h"
#include "support.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_COUNT = 70000, /* of 4 bytes: more than a piece, a fragment and an eager bcast */
    UNTOUCHED = -1
};

static const size_t counts[] = {1, 40, 5000, LONG_COUNT};

typedef struct buffers {
    int32_t *send, *receive;
} buffers;

static bool is_to_root(mcaload_coll_function function)
{
    return function == MCALOAD_COLL_REDUCE || function == MCALOAD_COLL_GATHER;
}

/* A count of 0 abstains. Every rank sends ones, and the root is rank 0. */
static mcaload_status try_call(member *self, const buffers *own, mcaload_coll_function function,
                               size_t count, mcaload_coll_check *check)
{
    const bool reduces = function == MCALOAD_COLL_REDUCE || function == MCALOAD_COLL_ALLREDUCE;
    const bool is_bcast = function == MCALOAD_COLL_BCAST;
    int32_t *data = is_bcast && !self->rank ? own->send : own->receive;
    own->receive[0] = UNTOUCHED;
    *check = (mcaload_coll_check){.size = sizeof *check, .abstains = !count};
    const mcaload_coll_call call = {.size = sizeof call,
                                    .function = function,
                                    .send = is_bcast ? data : own->send,
                                    .receive = data,
                                    .count = reduces ? count : count * sizeof *data,
                                    .type = MCALOAD_COLL_INT32,
                                    .op = MCALOAD_COLL_SUM,
                                    .check = check};
    return mcaload_coll_run_checked(self->comm, &call, &self->error);
}

static void expect_alike(member *self, const buffers *own, mcaload_coll_function function)
{
    mcaload_coll_check check;
    const bool reduces = function == MCALOAD_COLL_REDUCE || function == MCALOAD_COLL_ALLREDUCE;
    const bool receives =
        function == MCALOAD_COLL_BCAST ? self->rank != 0 : !is_to_root(function) || !self->rank;
    expect(self,
           try_call(self, own, function, 2, &check) == MCALOAD_OK && !check.differs &&
               (!receives || own->receive[0] == (reduces ? self->ranks : 1)),
           "a later %s is wrong", mcaload_coll_function_name(function));
}

/* The last rank has `odd`, and the others `usual`. */
static void expect_unequal(member *self, const buffers *own, mcaload_coll_function function,
                           size_t usual, size_t odd)
{
    mcaload_coll_check check;
    const bool is_odd = self->rank == self->ranks - 1;
    const mcaload_status status = try_call(self, own, function, is_odd ? odd : usual, &check);
    const bool from_root = function == MCALOAD_COLL_BCAST || function == MCALOAD_COLL_SCATTER;
    const bool eager = from_root && usual && usual * sizeof(int32_t) <= MCALOAD_COLL_EAGER_BYTES;
    bool right;
    if (is_to_root(function) && (usual || odd))
        right = self->rank ? !check.differs
                           : check.differs || (status == MCALOAD_ERR_NONE && !(usual && odd));
    else if (!eager && !(usual && odd))
        right = status == MCALOAD_ERR_NONE && own->receive[0] == UNTOUCHED;
    else if (from_root)
        right = status == MCALOAD_OK && check.differs == is_odd &&
                (!is_odd || (check.root_bytes == usual * sizeof(int32_t) &&
                             own->receive[0] == (odd ? 1 : UNTOUCHED)));
    else
        right = status == MCALOAD_OK && check.differs && own->receive[0] == UNTOUCHED;
    expect(self, right, "%s of %zu and %zu gave %d", mcaload_coll_function_name(function), usual,
           odd, status);
    expect_alike(self, own, function);
}

static void differ_in_every_way(member *self)
{
    const size_t room = (size_t)self->ranks * LONG_COUNT, many = sizeof counts / sizeof *counts;
    const buffers own = {malloc(room * sizeof(int32_t)), malloc(room * sizeof(int32_t))};
    if (!own.send || !own.receive)
        abort();
    for (size_t i = 0; i < room; i++)
        own.send[i] = 1;
    for (mcaload_coll_function each = MCALOAD_COLL_BCAST; each <= MCALOAD_COLL_SCATTER; each++) {
        for (size_t i = 0; i < many; i++) {
            expect_unequal(self, &own, each, counts[i], counts[(i + 1) % many]);
            expect_unequal(self, &own, each, counts[(i + 1) % many], counts[i]);
            expect_unequal(self, &own, each, counts[i], 0);
            expect_unequal(self, &own, each, 0, counts[i]);
        }
        expect_unequal(self, &own, each, 0, 0);
    }
    free(own.send);
    free(own.receive);
}

static uint64_t two_nodes(int rank)
{
    return (uint64_t)rank % 2;
}

TEST(sm_finds_ranks_that_differ_and_goes_on)
{
    const int sizes[] = {2, 3, 9};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        job work = {.ranks = sizes[i], .settings = "coll=sm", .body = differ_in_every_way};
        run_job_on(&work, "sm sm sm sm sm sm sm sm");
    }
    job direct = {.ranks = 2, .settings = "coll_sm_direct_bytes=100", .body = differ_in_every_way};
    run_job_on(&direct, "sm sm sm sm sm sm sm sm");
}

TEST(components_on_the_transport_find_ranks_that_differ_and_go_on)
{
    const char *const cases[][2] = {
        {"coll=basic", "basic basic basic basic basic basic basic basic"},
        {"coll=tuned", "tuned tuned tuned tuned tuned tuned tuned tuned"},
        {"coll=tuned coll_tuned_allreduce_ring_bytes=1",
         "tuned tuned tuned tuned tuned tuned tuned tuned"},
        {"coll=ml coll_ml_priority=1", "ml ml ml ml ml ml ml ml"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        job work = {
            .ranks = 4, .settings = cases[i][0], .node_of = two_nodes, .body = differ_in_every_way};
        run_job_on(&work, cases[i][1]);
    }
}

TEST(the_framework_compares_for_a_module_that_does_not_or_that_may_decline)
{
    job work = {.ranks = 3,
                .settings = "coll_moody_priority=90 coll_sm_max_bytes=1k",
                .body = differ_in_every_way};
    run_job_on(&work, "sm moody sm sm sm sm sm sm");
}

TEST(ranks_whose_sizes_differ_across_a_rules_bound_go_on)
{
    const char *settings =
        "coll_ml_priority=1 "
        "coll_base_rules=bcast:1k-:ml,reduce:1k-:ml,allreduce:100-64k:ml,allgather:1k-:basic,"
        "alltoall:100-:tuned,gather:1k-:basic,scatter:1k-:ml";
    run_job_on(&(job){.ranks = 3, .settings = settings, .body = differ_in_every_way},
               "sm sm sm sm sm sm sm sm");
    run_job_on(
        &(job){.ranks = 4, .settings = settings, .node_of = two_nodes, .body = differ_in_every_way},
        "tuned tuned tuned tuned tuned tuned tuned tuned");
}

static void misuse(member *self)
{
    mcaload_coll_check check = {.size = sizeof check};
    mcaload_coll_call call = {.size = sizeof call, .function = MCALOAD_COLL_BARRIER};
    expect(self, mcaload_coll_run_checked(self->comm, &call, NULL) == MCALOAD_ERR_USAGE,
           "it took a call with no check");
    call.check = &check;
    expect(self, mcaload_coll_run_checked(NULL, &call, NULL) == MCALOAD_ERR_USAGE,
           "it took no communicator");
    expect(self, mcaload_coll_run_checked(self->comm, &call, NULL) == MCALOAD_OK, "no barrier");
    call.function = (mcaload_coll_function)(MCALOAD_COLL_SCATTER + 1);
    expect(self, mcaload_coll_run_checked(self->comm, &call, NULL) == MCALOAD_ERR_USAGE,
           "it took an unknown function");
}

TEST(a_checked_call_refuses_bad_arguments)
{
    job work = {.ranks = 2, .body = misuse};
    run_job_on(&work, "sm sm sm sm sm sm sm sm");
}

static void reduce_complex(member *self)
{
    double complex sum = 1 + 2 * I;
    float complex product = 1 + 2 * I;
    mcaload_coll_allreduce(self->comm, &sum, &sum, 1, MCALOAD_COLL_DOUBLE_COMPLEX, MCALOAD_COLL_SUM,
                           NULL);
    mcaload_coll_allreduce(self->comm, &product, &product, 1, MCALOAD_COLL_FLOAT_COMPLEX,
                           MCALOAD_COLL_PRODUCT, NULL);
    expect(self, sum == 3 + 6 * I && product == -11 - 2 * I, "the results are wrong");
    expect(self,
           mcaload_coll_allreduce(self->comm, &sum, &sum, 1, MCALOAD_COLL_DOUBLE_COMPLEX,
                                  MCALOAD_COLL_MAX, NULL) == MCALOAD_ERR_USAGE,
           "complex numbers have a maximum");
}

TEST(complex_numbers_have_a_sum_and_a_product_only)
{
    job work = {.ranks = 3, .body = reduce_complex};
    run_job_on(&work, "sm sm sm sm sm sm sm sm");
}
