/* Every collective of every component against a serial reference.
 *
 * With COLL_EXHAUSTIVE set, every size of communicator tries every root at every count, and every
 * type with every operation. Without it, the costliest combinations are sampled. */
#include "job.h"
#include "reference.h"
#include "support.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ODD_COUNT = 37,
    LARGE_BYTES = 300008, /* more than one piece of scratch, and more than sm's whole ring */
    UNTOUCHED = 0x5a
};

static bool exhaustive;
static atomic_int arrivals;

/* One byte longer than asked, to catch a write past the end. */
static char *buffer_of(size_t bytes)
{
    char *buffer = malloc(bytes + 1);
    if (!buffer)
        abort();
    return memset(buffer, UNTOUCHED, bytes + 1);
}

static void judge(member *self, mcaload_status status, bool right, const char *what,
                  const sample *data, int root)
{
    expect(self, status == MCALOAD_OK, "%s: %s", what, self->error.message);
    expect(self, right, "%s is wrong: count %zu, type %d, op %d, root %d", what, data->count,
           data->type, data->op, root);
}

static void check_bcast(member *self, const sample *data, int root)
{
    const size_t bytes = data->count * width_of(data->type);
    char *buffer = buffer_of(bytes);
    if (self->rank == root)
        fill_input(buffer, data, root);
    const mcaload_status status = mcaload_coll_bcast(self->comm, buffer, bytes, root, &self->error);
    judge(self, status, holds_input(buffer, data, root) && buffer[bytes] == UNTOUCHED, "bcast",
          data, root);
    free(buffer);
}

/* A negative root makes it an allreduce. */
static void check_reduce(member *self, const sample *data, int root, bool in_place)
{
    const size_t bytes = data->count * width_of(data->type);
    const bool receives = root < 0 || root == self->rank;
    char *send = buffer_of(bytes), *other = receives && !in_place ? buffer_of(bytes) : NULL;
    char *receive = in_place ? send : other;
    fill_input(send, data, self->rank);
    const mcaload_status status =
        root < 0 ? mcaload_coll_allreduce(self->comm, send, receive, data->count, data->type,
                                          data->op, &self->error)
                 : mcaload_coll_reduce(self->comm, send, receive, data->count, data->type, data->op,
                                       root, &self->error);
    const bool right = (!receives || (holds_reduction(receive, data, self->ranks) &&
                                      receive[bytes] == UNTOUCHED)) &&
                       ((receives && in_place) || holds_input(send, data, self->rank));
    judge(self, status, right, in_place ? "a reduction in place" : "a reduction", data, root);
    free(send);
    free(other);
}

static void check_allgather(member *self, const sample *data, bool in_place)
{
    const size_t bytes = data->count * width_of(data->type), total = bytes * (size_t)self->ranks;
    char *blocks = buffer_of(total), *apart = buffer_of(bytes);
    char *send = in_place ? blocks + bytes * (size_t)self->rank : apart;
    fill_input(send, data, self->rank);
    const mcaload_status status =
        mcaload_coll_allgather(self->comm, send, blocks, bytes, &self->error);
    bool right = blocks[total] == UNTOUCHED;
    for (int rank = 0; rank < self->ranks; rank++)
        right = right && holds_input(blocks + bytes * (size_t)rank, data, rank);
    judge(self, status, right, in_place ? "allgather in place" : "allgather", data, -1);
    free(blocks);
    free(apart);
}

/* Gathers every rank's input, and scatters it back. */
static void check_gather_and_scatter(member *self, const sample *data, int root, bool in_place)
{
    const size_t bytes = data->count * width_of(data->type), total = bytes * (size_t)self->ranks;
    char *blocks = self->rank == root ? buffer_of(total) : NULL, *apart = buffer_of(bytes);
    char *own = blocks && in_place ? blocks + bytes * (size_t)root : apart;
    fill_input(own, data, self->rank);
    mcaload_status status = mcaload_coll_gather(self->comm, own, blocks, bytes, root, &self->error);
    bool right = !blocks || blocks[total] == UNTOUCHED;
    for (int rank = 0; blocks && rank < self->ranks; rank++)
        right = right && holds_input(blocks + bytes * (size_t)rank, data, rank);
    judge(self, status, right, in_place ? "gather in place" : "gather", data, root);
    memset(apart, UNTOUCHED, bytes);
    status = mcaload_coll_scatter(self->comm, blocks, own, bytes, root, &self->error);
    judge(self, status, holds_input(own, data, self->rank) && apart[bytes] == UNTOUCHED,
          in_place ? "scatter in place" : "scatter", data, root);
    free(blocks);
    free(apart);
}

/* A block is the input of a rank that is made up from its sender and its receiver. */
static void check_alltoall(member *self, const sample *data, bool in_place)
{
    const size_t bytes = data->count * width_of(data->type), total = bytes * (size_t)self->ranks;
    char *receive = buffer_of(total), *apart = buffer_of(total);
    char *send = in_place ? receive : apart;
    for (int to = 0; to < self->ranks; to++)
        fill_input(send + bytes * (size_t)to, data, self->rank * MOST_RANKS + to);
    const mcaload_status status =
        mcaload_coll_alltoall(self->comm, send, receive, bytes, &self->error);
    bool right = receive[total] == UNTOUCHED;
    for (int rank = 0; rank < self->ranks; rank++) {
        const size_t at = bytes * (size_t)rank;
        right = right && holds_input(receive + at, data, rank * MOST_RANKS + self->rank) &&
                (in_place || holds_input(send + at, data, self->rank * MOST_RANKS + rank));
    }
    judge(self, status, right, in_place ? "alltoall in place" : "alltoall", data, -1);
    free(receive);
    free(apart);
}

/* Nobody may leave before a straggler has come. */
static void check_barrier(member *self)
{
    for (int round = 1; round <= 3; round++) {
        if (self->rank == (round - 1) * (self->ranks - 1) / 2)
            usleep(500);
        atomic_fetch_add(&arrivals, 1);
        expect(self, mcaload_coll_barrier(self->comm, &self->error) == MCALOAD_OK, "barrier: %s",
               self->error.message);
        expect(self, atomic_load(&arrivals) >= round * self->ranks, "left a barrier early");
    }
}

/* Goes through the types and operations in turn. A count of SIZE_MAX asks for `bytes`. */
static sample next_sample(uint64_t *turn, size_t count, size_t bytes)
{
    const uint64_t now = (*turn)++;
    const mcaload_coll_type type = (mcaload_coll_type)(now % TYPE_COUNT);
    const uint64_t ops = type < MCALOAD_COLL_FLOAT ? OP_COUNT : MCALOAD_COLL_MAX + 1;
    return (sample){type, (mcaload_coll_op)(now / TYPE_COUNT % ops),
                    count == SIZE_MAX ? bytes / width_of(type) : count, now};
}

static void check_count(member *self, uint64_t *turn, size_t count)
{
    const bool large = count == SIZE_MAX, crowd = self->ranks > 9;
    if (large && self->ranks > 5 && !exhaustive && strstr(SANITIZE, "thread"))
        return; /* ThreadSanitizer would take half a minute over these */
    const bool sampled = !exhaustive && (large || (crowd && count == 1));
    for (int root = sampled ? self->ranks * 2 / 3 : 0; root < self->ranks; root++) {
        const sample data = next_sample(turn, count, LARGE_BYTES);
        check_bcast(self, &data, root);
        check_reduce(self, &data, root, *turn % 2);
        if (exhaustive || !crowd)
            check_reduce(self, &data, root, !(*turn % 2));
        const sample block = next_sample(turn, count, crowd ? 1000 : 40008);
        check_gather_and_scatter(self, &block, root, root % 2);
        if (sampled)
            break;
    }
    for (int in_place = 0; in_place <= 1; in_place++) {
        if (!exhaustive && crowd && in_place != (int)(count % 3 % 2))
            continue;
        const sample data = next_sample(turn, count, LARGE_BYTES);
        check_reduce(self, &data, -1, in_place);
        const size_t block_bytes = exhaustive || !crowd ? 40008 : 1000;
        const sample block = next_sample(turn, count, block_bytes);
        check_allgather(self, &block, in_place);
        if (exhaustive || self->ranks <= 16 || count == 1)
            check_alltoall(self, &block, in_place);
    }
}

/* The root's buffer is an input, and may be a constant. */
static void check_read_only_root(member *self)
{
    const size_t bytes = 65536;
    const int access = self->rank ? PROT_READ | PROT_WRITE : PROT_READ;
    char *page = mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (self->rank)
        page[bytes - 1] = 1;
    const mcaload_status status = mcaload_coll_bcast(self->comm, page, bytes, 0, NULL);
    expect(self, status == MCALOAD_OK && !page[bytes - 1], "bcast from a read-only page");
    munmap(page, bytes);
}

/* Values whose result depends on the order: roundings, zeros of both signs, distinct NaNs. */
static void check_same_bits(member *self)
{
    double own[ODD_COUNT], result[ODD_COUNT], first[ODD_COUNT];
    for (mcaload_coll_op op = 0; op <= MCALOAD_COLL_MAX; op++) {
        for (size_t i = 0; i < ODD_COUNT; i++) {
            const uint64_t random = scramble((uint64_t)self->rank * ODD_COUNT + i);
            const uint64_t nan_bits = random | UINT64_C(0x7ff8) << 48;
            own[i] = i % 4 == 1 ? (random % 2 ? 0.0 : -0.0) : (double)(int32_t)random / 3e8;
            if (i % 4 == 0 || (i == 2 && self->rank == self->ranks / 2))
                memcpy(&own[i], &nan_bits, sizeof nan_bits);
        }
        mcaload_coll_allreduce(self->comm, own, result, ODD_COUNT, MCALOAD_COLL_DOUBLE, op, NULL);
        memcpy(first, result, sizeof first);
        mcaload_coll_bcast(self->comm, first, sizeof first, 0, NULL);
        expect(self, !memcmp((char *)first, (char *)result, sizeof first),
               "bits differ from rank 0's with op %d", op);
        expect(self, isnan(result[2]) && !isnan(result[3]), "op %d mishandles a NaN", op);
    }
}

static void check_everything(member *self)
{
    static const size_t counts[] = {0, 1, ODD_COUNT, SIZE_MAX};
    uint64_t turn = (uint64_t)self->ranks * 7;
    check_barrier(self);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        check_count(self, &turn, counts[i]);
    for (int i = 0; (exhaustive || self->ranks == 3) && i < TYPE_COUNT * OP_COUNT; i++) {
        const sample data = next_sample(&turn, 1001, 0);
        check_reduce(self, &data, -1, i % 3 == 0);
        check_reduce(self, &data, i % self->ranks, i % 3 == 1);
    }
    if (exhaustive || self->ranks <= 3) {
        /* Long enough that even a ring, whose pieces grow with the ranks, needs several. */
        const sample data = next_sample(&turn, SIZE_MAX, (size_t)3 * LARGE_BYTES);
        check_reduce(self, &data, -1, true);
        const sample block = next_sample(&turn, SIZE_MAX, LARGE_BYTES);
        check_alltoall(self, &block, self->ranks % 2);
        check_gather_and_scatter(self, &block, self->ranks / 2, self->ranks % 2);
    }
    if (exhaustive || self->ranks <= 16) {
        check_read_only_root(self);
        check_same_bits(self);
    }
}

/* `most_ranks` lets a variant that adds little leave out the largest communicator. */
static void check_component(const char *name, const char *settings, uint64_t (*node_of)(int),
                            int most_ranks)
{
    static const int sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 64};
    exhaustive = getenv("COLL_EXHAUSTIVE");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        if (sizes[i] > most_ranks && !exhaustive)
            continue;
        job work = {.ranks = sizes[i],
                    .settings = formatted("coll=%s %s", name, settings),
                    .node_of = node_of,
                    .body = check_everything};
        atomic_store(&arrivals, 0);
        run_job_on(&work, formatted("%s %s %s %s %s %s %s %s", name, name, name, name, name, name,
                                    name, strcmp(name, "ucc") != 0 ? name : "basic"));
    }
}

static uint64_t three_to_a_node(int rank)
{
    return (uint64_t)rank / 3;
}

static uint64_t scattered_over_four(int rank)
{
    return scramble(scramble((uint64_t)rank) % 4);
}

static uint64_t in_turn_on_two(int rank)
{
    return (uint64_t)(rank + 1) % 2;
}

static uint64_t one_to_a_node(int rank)
{
    return (uint64_t)-rank;
}

TEST(basic_equals_the_reference)
{
    check_component("basic", "", three_to_a_node, 64);
}

TEST(tuned_trees_equal_the_reference)
{
    check_component("tuned",
                    "coll_tuned_bcast_ring_bytes=1g coll_tuned_allreduce_ring_bytes=1g "
                    "coll_tuned_allgather_ring_bytes=1g coll_tuned_alltoall_pairwise_bytes=1g",
                    three_to_a_node, 64);
}

TEST(tuned_rings_equal_the_reference)
{
    check_component("tuned",
                    "coll_tuned_bcast_ring_bytes=0 coll_tuned_allreduce_ring_bytes=0 "
                    "coll_tuned_allgather_ring_bytes=0 coll_tuned_alltoall_pairwise_bytes=0",
                    NULL, 9);
}

TEST(tuned_rings_over_nodes_equal_the_reference)
{
    const char *settings = "coll_tuned_allreduce_ring_bytes=0 coll_tuned_allgather_ring_bytes=0 "
                           "coll_tuned_alltoall_pairwise_bytes=0 coll_tuned_segment_bytes=10001";
    check_component("tuned", settings, three_to_a_node, 9);
    check_component("tuned", settings, in_turn_on_two, 8);
}

TEST(sm_equals_the_reference)
{
    check_component("sm", "", NULL, 64);
}

TEST(sm_with_short_fragments_equals_the_reference)
{
    check_component("sm", "coll_sm_fragment_bytes=4160 coll_sm_direct_bytes=0", NULL, 5);
}

TEST(sm_with_long_messages_on_the_transport_equals_the_reference)
{
    check_component("sm", "coll_sm_direct_bytes=32k", NULL, 4);
}

TEST(ml_on_consecutive_ranks_equals_the_reference)
{
    check_component("ml", "coll_ml_priority=50", three_to_a_node, 16);
}

TEST(ml_on_scattered_ranks_equals_the_reference)
{
    check_component("ml", "coll_ml_priority=50", scattered_over_four, 64);
}

TEST(ml_with_one_level_missing_equals_the_reference)
{
    check_component("ml", "coll_ml_priority=50", NULL, 5);
    check_component("ml", "coll_ml_priority=50", one_to_a_node, 5);
}

const char *__lsan_default_suppressions(void)
{
    return "leak:ucc_mc_init\n";
}

/* What it declines goes to basic. */
TEST(ucc_equals_the_reference)
{
    if (access(BUILD_DIR "/lib/mcaload/mca_coll_ucc.so", F_OK))
        skip_without("UCC; configure with -DUCC_ROOT");
    if (strstr(SANITIZE, "thread"))
        skip_without("a build without ThreadSanitizer, which UCC's memory hooks crash");
    setenv("UCX_TLS", "self,sm", 1);
    check_component("ucc", "coll=ucc,basic coll_ucc_priority=50", NULL, 6);
}
