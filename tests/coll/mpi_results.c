/* Scenarios that make each call twice, through the layer and in the library, and compare the
 * results. */
#include "mpi_library.h"
#include "mpi_program.h"

#include <complex.h>
#include <stdint.h>
#include <string.h>

enum {
    MOST_RANKS = 8,
    LARGE = 70001,
    ROOM = MOST_RANKS * LARGE * 8
};

static _Alignas(double) char input[ROOM], ours[ROOM], theirs[ROOM];

/* Ones and twos: exact in every type, and no product of up to six overflows. */
static void fill(MPI_Datatype type, int count)
{
    static unsigned round;
    int width;
    MPI_Type_size(type, &width);
    round++;
    for (int i = 0; i < count; i++) {
        const int64_t value = 1 + (((unsigned)i * 2654435761U + round * 40503U) >> (rank + 9) & 1);
        const float single = (float)value;
        const double real = (double)value;
        const void *source = type == MPI_FLOAT ? (const void *)&single : &value;
        memcpy(input + (size_t)i * (size_t)width, type == MPI_DOUBLE ? &real : source,
               (size_t)width);
    }
}

/* Runs `call` with `out` set to each of two equal buffers. */
#define COMPARE(bytes, function, ...)                                                              \
    do {                                                                                           \
        char *out = memcpy(ours, input, bytes);                                                    \
        MPI_##function(__VA_ARGS__);                                                               \
        out = memcpy(theirs, input, bytes);                                                        \
        LIBRARY(function)(__VA_ARGS__);                                                            \
        CHECK(!memcmp(ours, theirs, bytes));                                                       \
    } while (0)

static void compare_reductions(MPI_Datatype type, MPI_Op op, int count, int root)
{
    const size_t bytes = (size_t)count * 8 + 8;
    fill(type, count);
    COMPARE(bytes, Allreduce, input, out, count, type, op, WORLD);
    COMPARE(bytes, Allreduce, MPI_IN_PLACE, out, count, type, op, WORLD);
    COMPARE(bytes, Reduce, input, rank == root ? out : NULL, count, type, op, root, WORLD);
    /* Against the result above: MPICH 4.0's own long reduce in place crashes unless root is 0. */
    memcpy(ours, input, bytes);
    MPI_Reduce(rank == root ? MPI_IN_PLACE : input, ours, count, type, op, root, WORLD);
    CHECK(!memcmp(ours, theirs, bytes));
}

/* Ranks other than the root describe no buffer for all the blocks. */
static void compare_rooted(size_t bytes, int count, MPI_Datatype type, int roots_count,
                           MPI_Datatype roots_type, int root)
{
    const bool is_root = rank == root;
    if (!is_root)
        roots_type = MPI_DATATYPE_NULL;
    COMPARE(bytes, Gather, input, count, type, is_root ? out : NULL, roots_count, roots_type, root,
            WORLD);
    COMPARE(bytes, Gather, is_root ? MPI_IN_PLACE : input, count, type, out, roots_count,
            roots_type, root, WORLD);
    COMPARE(bytes, Scatter, is_root ? input : NULL, roots_count, roots_type, out, count, type, root,
            WORLD);
    COMPARE(bytes, Scatter, input, roots_count, roots_type, is_root ? MPI_IN_PLACE : out, count,
            type, root, WORLD);
}

static void results(void)
{
    const MPI_Datatype types[] = {
        MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR, MPI_SHORT,     MPI_UNSIGNED_SHORT, MPI_INT,
        MPI_UNSIGNED,    MPI_LONG,          MPI_LONG_LONG, MPI_UNSIGNED_LONG,  MPI_INT8_T,
        MPI_UINT16_T,    MPI_INT32_T,       MPI_UINT64_T,  MPI_FLOAT,          MPI_DOUBLE};
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    const int counts[] = {0, 1, 37, LARGE};
    for (size_t i = 0; i < COUNT(types) * COUNT(ops); i++)
        compare_reductions(types[i / COUNT(ops)], ops[i % COUNT(ops)], 37, (int)i % ranks);
    for (size_t i = 0; i < COUNT(counts); i++) {
        const int count = counts[i];
        const size_t bytes = (size_t)count * (size_t)ranks * sizeof(int) + 8;
        for (int root = 0; root < ranks; root++) {
            compare_reductions(MPI_DOUBLE, ops[(size_t)root % COUNT(ops)], count, root);
            COMPARE(bytes, Bcast, out, count, MPI_DOUBLE, root, WORLD);
        }
        fill(MPI_INT, count * ranks);
        COMPARE(bytes, Allgather, input, count, MPI_INT, out, count, MPI_INT, WORLD);
        COMPARE(bytes, Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, count, MPI_INT, WORLD);
        COMPARE(bytes, Alltoall, input, count, MPI_INT, out, count, MPI_INT, WORLD);
        COMPARE(bytes, Alltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, count, MPI_INT, WORLD);
        for (int root = 0; root < ranks; root++)
            compare_rooted(bytes, count, MPI_INT, count, MPI_INT, root);
        MPI_Barrier(WORLD);
    }
#if MPI_VERSION >= 4
    COMPARE(256, Gather_c, input, 3, MPI_INT, out, 3, MPI_INT, 0, WORLD);
    /* The two forms meet, so they must go the same way. */
    if (rank)
        MPI_Scatter_c(NULL, 0, MPI_INT, ours, 1, MPI_INT, 0, WORLD);
    else
        MPI_Scatter((const int[MOST_RANKS]){0, 1, 2, 3, 4, 5, 6, 7}, 1, MPI_INT, ours, 1, MPI_INT,
                    0, WORLD);
    CHECK(!memcmp(ours, &rank, sizeof rank));
#endif
    const int negative = -rank;
    COMPARE(8, Allreduce, &negative, out, 1, MPI_INT, MPI_MIN, WORLD);
}

/* The first three types take the logical operations only, and the last three the bitwise ones. */
static void bits(void)
{
    const MPI_Datatype types[] = {MPI_C_BOOL,        MPI_CXX_BOOL, MPI_LOGICAL,  MPI_INT,
                                  MPI_UNSIGNED_CHAR, MPI_SHORT,    MPI_UINT64_T, MPI_BYTE,
                                  MPI_INTEGER,       MPI_AINT};
    const MPI_Op ops[] = {MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
    for (size_t op = 0; op < COUNT(ops); op++) {
        for (size_t i = op < 3 ? 0 : 3; i < (op < 3 ? 7 : COUNT(types)); i++) {
            int width;
            MPI_Type_size(types[i], &width);
            for (int at = 0; at < 256; at++) {
                const uint64_t value =
                    (uint64_t)(at >> rank & 1) * (i < 3 ? 1 : (uint64_t)at + (uint64_t)rank);
                memcpy(input + (size_t)at * (size_t)width, &value, (size_t)width);
            }
            COMPARE(2048, Allreduce, input, out, 256, types[i], ops[op], WORLD);
            COMPARE(2048, Reduce, input, out, 256, types[i], ops[op], 0, WORLD);
        }
    }
}

static void short_bits(void)
{
    const int own = 1 << rank;
    COMPARE(8, Allreduce, &own, out, 1, MPI_INT, MPI_BOR, WORLD);
}

/* Small whole parts keep every sum and product exact. */
static void compare_complex(int count)
{
    double complex *wide = (double complex *)input;
    float complex *narrow = (float complex *)(wide + count);
    const size_t bytes = sizeof *wide * (size_t)count;
    for (int i = 0; i < count; i++)
        wide[i] = narrow[i] = (float)(1 + (i + rank) % 3) + (float)(4 + i % 5 + rank) * I;
    for (int turn = 0; turn < 2; turn++) {
        MPI_Op op = turn ? MPI_PROD : MPI_SUM;
        COMPARE(bytes, Allreduce, wide, out, count, MPI_C_DOUBLE_COMPLEX, op, WORLD);
        COMPARE(bytes, Reduce, narrow, out, count, MPI_C_FLOAT_COMPLEX, op, 0, WORLD);
    }
}

static void short_complex(void)
{
    compare_complex(3);
}

static void complex_numbers(void)
{
    short_complex();
    compare_complex(5000);
}

/* The library makes collectives of its own here, some through the names that the layer takes. */
static void files_and_windows(void)
{
    MPI_File file;
    int values[MOST_RANKS], *shared;
    CHECK(!MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                         MPI_INFO_NULL, &file));
    CHECK(!MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK(!MPI_File_write_at_all(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
    CHECK(!MPI_File_read_at_all(file, 0, values, ranks, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(!MPI_File_close(&file));
    for (int i = 0; i < ranks; i++)
        CHECK(values[i] == i);

    MPI_Win window;
    MPI_Win_allocate(sizeof values * 2, sizeof *shared, MPI_INFO_NULL, WORLD, &shared, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(*shared == (rank + ranks - 1) % ranks);
    MPI_Win_free(&window);
    check_size(WORLD);
}

/* Six ints, described differently by each rank. */
static void datatypes(void)
{
    MPI_Datatype types[6] = {MPI_INT};
    const int counts[] = {6, 1, 3, 1, 2, 3};
    MPI_Type_vector(3, 2, 3, MPI_INT, &types[1]);
    MPI_Type_contiguous(2, MPI_INT, &types[2]);
    MPI_Type_create_indexed_block(3, 2, (const int[]){4, 0, 2}, MPI_INT, &types[3]);
    MPI_Type_vector(3, 1, 2, MPI_INT, &types[4]);
    MPI_Type_dup(MPI_2INT, &types[5]);
    for (size_t i = 1; i < COUNT(types); i++)
        MPI_Type_commit(&types[i]);
    const size_t bytes = 1024;
    for (size_t i = 0; i < bytes; i++)
        input[i] = (char)(i * 7 + (size_t)rank);
    for (int turn = 0; turn < 12; turn++) {
        const int own = (rank + turn) % 6, other = (own + turn / 2) % 6;
        COMPARE(bytes, Bcast, out, counts[own], types[own], turn % ranks, WORLD);
        COMPARE(bytes, Allgather, input, counts[other], types[other], out, counts[own], types[own],
                WORLD);
        COMPARE(bytes, Allgather, MPI_IN_PLACE, 0, MPI_INT, out, counts[own], types[own], WORLD);
        COMPARE(bytes, Alltoall, input, counts[other], types[other], out, counts[own], types[own],
                WORLD);
        COMPARE(bytes, Alltoall, MPI_IN_PLACE, 0, MPI_INT, out, counts[own], types[own], WORLD);
        compare_rooted(bytes, counts[other], types[other], counts[own], types[own], turn % ranks);
    }
    COMPARE(bytes, Bcast, out, 5, MPI_DOUBLE_INT, 0, WORLD);
    COMPARE(bytes, Bcast, out, 0, types[rank % 6], 0, WORLD);
    for (size_t i = 1; i < COUNT(types); i++)
        MPI_Type_free(&types[i]);
}

static void absolute_addresses(void)
{
    int values[MOST_RANKS] = {0};
    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(values, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    values[0] = rank ? 0 : 42;
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD);
    CHECK(values[0] == 42);
    values[rank] = rank + 1;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, MPI_BOTTOM, 1, absolute, WORLD);
    CHECK(values[0] == 1 && values[ranks - 1] == ranks);
    const int own = rank + 7;
    MPI_Gather(&own, 1, MPI_INT, MPI_BOTTOM, 1, absolute, 0, WORLD);
    CHECK(rank || values[ranks - 1] == ranks + 6);
    MPI_Type_free(&absolute);
}

/* Long messages: all ranks' buffers are dense at first, and then rank 1's have a gap. */
static void bulky(void)
{
    enum {
        BYTES = ROOM - 1024
    };
    for (size_t i = 0; i < ROOM; i++)
        input[i] = (char)(i * 7 + i / 251 + (size_t)rank);
    for (int gap = 0; gap <= 1; gap++) {
        const int count = BYTES / ranks / 2;
        MPI_Datatype halves;
        if (gap && rank == 1)
            MPI_Type_vector(2, count, count + 1, MPI_BYTE, &halves);
        else
            MPI_Type_contiguous(2 * count, MPI_BYTE, &halves);
        MPI_Type_commit(&halves);
        COMPARE(ROOM, Bcast, out, ranks, halves, 0, WORLD);
        COMPARE(ROOM, Alltoall, input, 1, halves, out, 2 * count, MPI_BYTE, WORLD);
        for (int root = 0; root <= 1; root++)
            compare_rooted(ROOM, 2 * count, MPI_BYTE, 1, halves, root);
        MPI_Type_free(&halves);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void keep_left(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    memcpy(inout, in, (size_t)*count * sizeof(int));
}

/* Calls that the framework cannot serve. */
static void others(void)
{
    MPI_Op user;
    MPI_Op_create(keep_left, 0, &user);
    compare_reductions(MPI_INT, user, 5, 0);
    MPI_Op_free(&user);
    compare_reductions(MPI_2INT, MPI_MAXLOC, 5, 0);
    long double wide = rank, widest = -1;
    MPI_Reduce(&wide, &widest, 1, MPI_LONG_DOUBLE, MPI_MAX, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_MAX, WORLD);
    CHECK(wide == ranks - 1 && (rank || widest == wide));

    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 7, &inter);
    COMPARE(64, Allreduce, &rank, out, 1, MPI_INT, MPI_SUM, inter);
    COMPARE(64, Allgather, &rank, 1, MPI_INT, out, 1, MPI_INT, inter);
    COMPARE(64, Bcast, out, 3, MPI_INT, rank % 2 ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT, inter);
    COMPARE(64, Alltoall, input, 1, MPI_INT, out, 1, MPI_INT, inter);
    MPI_Barrier(inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);

    int class;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Bcast(ours, 1, MPI_INT, ranks, WORLD), &class);
    CHECK(class == MPI_ERR_ROOT);
    MPI_Error_class(MPI_Allreduce(input, ours, 1, MPI_INT, MPI_OP_NULL, WORLD), &class);
    CHECK(class == MPI_ERR_OP);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

/* A wildcard receive stays empty through collectives. Then rank 0 can reach the barrier only if
 * rank 1, which is already in it, lets the library deliver a long message. */
static void pending(void)
{
    MPI_Request request;
    int done;
    MPI_Irecv(theirs, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    check_size(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        for (int peer = 1; peer < ranks; peer++)
            MPI_Ssend(input, ROOM / 8, MPI_BYTE, peer, 1, WORLD);
        MPI_Cancel(&request);
    }
    MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void failures(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int call = 0; call < 2; call++)
        CHECK(MPI_Barrier(WORLD) != MPI_SUCCESS);
}

const scenario result_scenarios[] = {{"results", results},
                                     {"datatypes", datatypes},
                                     {"complex", complex_numbers},
                                     {"short_complex", short_complex},
                                     {"bits", bits},
                                     {"short_bits", short_bits},
                                     {"files", files_and_windows},
                                     {"absolute", absolute_addresses},
                                     {"others", others},
                                     {"bulky", bulky},
                                     {"pending", pending},
                                     {"failures", failures},
                                     {NULL, NULL}};
