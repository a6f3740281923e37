/* What `tuned` sends between nodes. */
#include "job.h"
#include "support.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    SEGMENT = 32 * 1024
};

/* Each rank's own: the real transport, and what it has sent to other nodes. */
static struct tally {
    mcaload_coll_transport real;
    const member *self;
    size_t bytes, longest;
} tallies[MOST_RANKS];

static bool count_and_exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                               void *receive, size_t receive_bytes)
{
    struct tally *own = data;
    if (to != MCALOAD_COLL_NOBODY && own->self->job->node_of(to) != own->real.node) {
        own->bytes += send_bytes;
        own->longest = send_bytes > own->longest ? send_bytes : own->longest;
    }
    return own->real.exchange(own->real.data, to, send, send_bytes, from, receive, receive_bytes);
}

static void listen_in(member *self)
{
    tallies[self->rank] = (struct tally){.real = self->transport, .self = self};
    self->transport.data = &tallies[self->rank];
    self->transport.exchange = count_and_exchange;
}

static void allreduce_1_mib(member *self)
{
    char *data = calloc(1, MIB);
    tallies[self->rank].bytes = 0;
    self->status = mcaload_coll_allreduce(self->comm, data, data, MIB / sizeof(double),
                                          MCALOAD_COLL_DOUBLE, MCALOAD_COLL_SUM, &self->error);
    free(data);
}

static void alltoall_of_128_kib(member *self)
{
    char *data = calloc(1, MIB);
    tallies[self->rank].bytes = 0;
    self->status = mcaload_coll_alltoall(self->comm, data, data + MIB / 2, MIB / 8, &self->error);
    free(data);
}

static void assert_traffic(job *work, size_t bytes, size_t longest)
{
    work->prepare = listen_in;
    run_job_on(work, "tuned tuned tuned tuned tuned tuned tuned tuned");
    struct tally all = {0};
    for (const struct tally *each = tallies; each < tallies + work->ranks; each++) {
        all.bytes += each->bytes;
        all.longest = each->longest > all.longest ? each->longest : all.longest;
    }
    assert_int_equal(all.bytes, bytes);
    assert_int_equal(all.longest, longest);
}

static uint64_t in_turn(int rank)
{
    return (uint64_t)rank % 2;
}

static uint64_t one_apart(int rank)
{
    return rank == 1;
}

/* The least is twice the message for each node but one. */
TEST(a_long_allreduce_sends_the_least_that_it_can_between_equal_nodes)
{
    assert_traffic(&(job){.ranks = 4, .node_of = two_to_a_node, .body = allreduce_1_mib},
                   (size_t)2 * MIB, SEGMENT);
    assert_traffic(&(job){.ranks = 6, .node_of = in_turn, .body = allreduce_1_mib}, (size_t)2 * MIB,
                   SEGMENT);
    assert_traffic(&(job){.ranks = 6, .node_of = two_to_a_node, .body = allreduce_1_mib},
                   (size_t)4 * MIB, SEGMENT);
}

TEST(between_unequal_nodes_one_ring_leaves_each_node_once)
{
    assert_traffic(&(job){.ranks = 4, .node_of = one_apart, .body = allreduce_1_mib},
                   (size_t)3 * MIB, SEGMENT);
}

TEST(an_alltoall_sends_each_block_once_in_segments_unless_told)
{
    job work = {.ranks = 4, .node_of = two_to_a_node, .body = alltoall_of_128_kib};
    assert_traffic(&work, MIB, SEGMENT);
    work.settings = "coll_tuned_segment_bytes=0";
    assert_traffic(&work, MIB, MIB / 8);
}
