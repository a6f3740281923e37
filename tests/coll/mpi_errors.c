/* Scenarios with calls that fail. Errors return, and later calls must still be right. */
#include "mpi_library.h"
#include "mpi_program.h"

#include <string.h>

enum {
    MOST_RANKS = 6,
    LONGEST = 140000, /* ints: past every size at which a component changes its algorithm */
    ROOM = MOST_RANKS * LONGEST
};

typedef enum function {
    BCAST,
    REDUCE,
    ALLREDUCE,
    ALLGATHER,
    ALLTOALL,
    GATHER,
    SCATTER,
    FUNCTION_COUNT
} function;

typedef struct arguments {
    void *send, *receive; /* a bcast uses `receive` */
    int send_count, count;
    MPI_Datatype send_type, type;
    MPI_Op op;
    int root;
    MPI_Comm comm;
} arguments;

static int input[ROOM], output[ROOM];
static int handled, handled_code;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled_code = *code;
    handled++;
}

static void let_errors_return(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
}

static arguments valid(int count, MPI_Comm comm)
{
    return (arguments){input, output, count, count, MPI_INT, MPI_INT, MPI_SUM, 0, comm};
}

#define EITHER(name) (in_library ? LIBRARY(name) : MPI_##name)

/* Gives the class of the error, which the handler must have seen once. MPICH 5 then returns none.
 */
static int call(function which, const arguments *a, bool in_library)
{
    int code, class;
    handled = 0;
    if (which == BCAST)
        code = EITHER(Bcast)(a->receive, a->count, a->type, a->root, a->comm);
    else if (which == REDUCE)
        code = EITHER(Reduce)(a->send, a->receive, a->count, a->type, a->op, a->root, a->comm);
    else if (which == ALLREDUCE)
        code = EITHER(Allreduce)(a->send, a->receive, a->count, a->type, a->op, a->comm);
    else if (which >= GATHER)
        code = (which == GATHER ? EITHER(Gather) : EITHER(Scatter))(
            a->send, a->send_count, a->send_type, a->receive, a->count, a->type, a->root, a->comm);
    else
        code = (which == ALLGATHER ? EITHER(Allgather) : EITHER(Alltoall))(
            a->send, a->send_count, a->send_type, a->receive, a->count, a->type, a->comm);
    CHECK(handled == 1 || (!handled && code == MPI_SUCCESS));
    MPI_Error_class(handled ? handled_code : code, &class);
    return class;
}

static bool is_from_root(function which)
{
    return which == BCAST || which == SCATTER;
}

static void check_function(function which, MPI_Comm comm)
{
    static int round;
    round++;
    for (int i = 0; i < ranks; i++)
        input[i] = output[i] = round + rank;
    const arguments a = valid(1, comm);
    CHECK(call(which, &a, false) == MPI_SUCCESS);
    if (is_from_root(which))
        CHECK(output[0] == round);
    else if (which == ALLGATHER || which == ALLTOALL || (which == GATHER && !rank))
        CHECK(output[0] == round && output[ranks - 1] == round + ranks - 1);
    else if (which == ALLREDUCE || !rank)
        CHECK(output[0] == ranks * round + ranks * (ranks - 1) / 2);
}

/* `except` may be FUNCTION_COUNT. */
static void check_later_calls(MPI_Comm comm, function except)
{
    for (function which = 0; which < FUNCTION_COUNT; which++)
        if (which != except)
            check_function(which, comm);
    CHECK(MPI_Barrier(comm) == MPI_SUCCESS);
}

static void compare_errors(function which, const arguments *a)
{
    const int class = call(which, a, true);
    CHECK(call(which, a, false) == class);
    check_later_calls(WORLD, FUNCTION_COUNT);
}

/* Makes a call on all ranks with one argument changed, in the library and through the layer. */
#define COMPARE_ERRORS(change)                                                                     \
    do {                                                                                           \
        arguments a = valid(2, WORLD);                                                             \
        change;                                                                                    \
        compare_errors(which, &a);                                                                 \
    } while (0)

static bool is_reduction(function which)
{
    return which == REDUCE || which == ALLREDUCE;
}

/* MPICH can crash on a reduction's negative count or null type. */
#ifdef OPEN_MPI
static const bool checks_reductions = true;
#else
static const bool checks_reductions = false;
#endif

static void bad_arguments(void)
{
    MPI_Datatype sparse, dense;
    MPI_Type_vector(2, 1, 2, MPI_INT, &sparse);
    MPI_Type_contiguous(2, MPI_INT, &dense);
    let_errors_return();
    for (function which = 0; which < FUNCTION_COUNT; which++) {
        COMPARE_ERRORS(a.root = ranks);
        COMPARE_ERRORS(a.root = -7);
        if (checks_reductions || !is_reduction(which)) {
            COMPARE_ERRORS(a.count = a.send_count = -1);
            COMPARE_ERRORS(a.type = a.send_type = MPI_DATATYPE_NULL);
        }
        if (which != SCATTER) { /* Open MPI's receivers would wait for the root, which fails */
            COMPARE_ERRORS(a.type = a.send_type = sparse);
            COMPARE_ERRORS(a.type = a.send_type = dense);
        }
        COMPARE_ERRORS((a.type = a.send_type = dense, a.count = a.send_count = 0));
        COMPARE_ERRORS(a.op = MPI_OP_NULL);
        COMPARE_ERRORS((a.op = MPI_BAND, a.type = a.send_type = MPI_FLOAT));
        COMPARE_ERRORS((a.op = MPI_MIN, a.type = a.send_type = MPI_C_FLOAT_COMPLEX));
        COMPARE_ERRORS(a.type = a.send_type = MPI_2INT);
        if (which != ALLGATHER) /* Open MPI 4.1 goes on after this error, and crashes */
            COMPARE_ERRORS(a.comm = MPI_COMM_NULL);
        if (which == ALLREDUCE) {
            COMPARE_ERRORS(a.send = a.receive);
            COMPARE_ERRORS((a.send = a.receive, a.count = 1));
        }
        if (which == ALLGATHER)
            COMPARE_ERRORS(a.send = output + (size_t)rank * 2);
        if (which == ALLGATHER || which == ALLTOALL)
            COMPARE_ERRORS(a.send_type = sparse);
        if (which > REDUCE && which < GATHER)
            COMPARE_ERRORS(a.receive = MPI_IN_PLACE);
    }
    MPI_Type_free(&sparse);
    MPI_Type_free(&dense);
}

/* Mistakes that Open MPI lets pass: a receiving type that is not committed, and a root whose own
 * block lies among the others. */
static void forgiven(void)
{
    MPI_Datatype dense;
    MPI_Type_contiguous(2, MPI_INT, &dense);
    for (int turn = 0; turn < 4; turn++) {
        int results[2][2 * MOST_RANKS];
        for (int in_library = 0; in_library < 2; in_library++) {
            arguments a = valid(2, WORLD);
            a.receive = results[in_library];
            for (int i = 0; i < 2 * MOST_RANKS; i++)
                input[i] = -(results[in_library][i] = 100 * rank + i);
            if (turn < 2)
                a.type = dense, a.count = 1;
            else
                a.send = a.receive;
            CHECK(call(turn % 2 ? SCATTER : GATHER, &a, in_library) == MPI_SUCCESS);
        }
        CHECK(!memcmp(results[0], results[1], sizeof results[0]));
    }
    MPI_Type_free(&dense);
}

/* One rank fails by itself. It makes the call again, or never does, or was the only one to try. */
static void bad_on_one_rank(void)
{
    let_errors_return();
    for (function which = 0; which < FUNCTION_COUNT; which++) {
        arguments bad = valid(is_reduction(which) ? 1 : -1, WORLD);
        bad.op = MPI_OP_NULL;
        if (rank == ranks - 1)
            CHECK(call(which, &bad, false) != MPI_SUCCESS);
        check_function(which, WORLD);
        if (rank == 0)
            CHECK(call(which, &bad, false) != MPI_SUCCESS);
        check_later_calls(WORLD, which);
    }
    const function rooted[] = {BCAST, REDUCE, GATHER, SCATTER};
    for (size_t i = 0; i < COUNT(rooted); i++) {
        const function which = rooted[i];
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Barrier(comm);
        const bool fails = rank == (is_from_root(which) ? ranks - 1 : 0);
        arguments a = valid(fails && which != REDUCE ? -1 : 1, comm);
        a.send = which == REDUCE ? a.receive : a.send;
        CHECK((call(which, &a, false) != MPI_SUCCESS) == fails);
        check_later_calls(comm, which);
        MPI_Comm_free(&comm);
    }
    MPI_Comm successor;
    MPI_Comm_dup(WORLD, &successor);
    check_later_calls(successor, FUNCTION_COUNT);
    MPI_Comm_free(&successor);
}

static void check_unequal_from_root(function which, int count, int roots_count)
{
    for (int i = 0; i <= count; i++)
        output[i] = rank ? -1 : i;
    for (int i = 0; i < ranks * count; i++)
        input[i] = i % count;
    const arguments a = valid(count, WORLD);
    const int class = call(which, &a, false);
    if (count < roots_count)
        CHECK(class == MPI_ERR_TRUNCATE && output[count] == -1);
#ifndef OPEN_MPI
    else if (count > roots_count)
        CHECK(class != MPI_SUCCESS);
#endif
    else
        CHECK(class == MPI_SUCCESS && output[roots_count - 1] == roots_count - 1 &&
              (!rank || output[roots_count] == -1));
}

/* The odd rank has another count than the rest. */
static void check_unequal(function which, int odd_rank, int odd_count, int other_count)
{
    const int count = rank == odd_rank ? odd_count : other_count;
    const arguments a = valid(count, WORLD);
    if (is_from_root(which))
        check_unequal_from_root(which, count, odd_rank ? other_count : odd_count);
    else
        CHECK(call(which, &a, false) ==
              ((which == REDUCE || which == GATHER) && rank ? MPI_SUCCESS : MPI_ERR_TRUNCATE));
    check_function(which, WORLD);
}

static void unequal_sizes(void)
{
    const int counts[][2] = {{1, 2}, {3, 3000}, {8192, 16384}, {5, LONGEST}, {65536, 131072}};
    let_errors_return();
    for (function which = 0; which < FUNCTION_COUNT; which++) {
        for (size_t i = 0; i < 2 * COUNT(counts); i++) {
            check_unequal(which, 0, counts[i / 2][i % 2], counts[i / 2][!(i % 2)]);
            check_unequal(which, ranks - 1, counts[i / 2][i % 2], counts[i / 2][!(i % 2)]);
        }
    }
    check_later_calls(WORLD, FUNCTION_COUNT);
}

/* Receivers have room for six ints with gaps between them, and the root sends fewer or more. */
static void unequal_with_gaps(void)
{
    MPI_Datatype sparse;
    MPI_Type_vector(6, 1, 2, MPI_INT, &sparse);
    MPI_Type_commit(&sparse);
    let_errors_return();
    for (int sent = 4; sent <= 8; sent += 4) {
        int results[2][12], classes[2];
        for (int in_library = 0; in_library < 2; in_library++) {
            arguments a = valid(rank ? 1 : sent, WORLD);
            a.type = rank ? sparse : MPI_INT;
            a.receive = results[in_library];
            for (int i = 0; i < 12; i++)
                results[in_library][i] = rank ? -1 : i;
            classes[in_library] = call(BCAST, &a, in_library);
        }
        CHECK(!classes[0] == !classes[1]);
        CHECK(classes[0] || !memcmp(results[0], results[1], sizeof results[0]));
    }
    MPI_Type_free(&sparse);
}

/* With the default handler, this ends the job. */
static void truncated(void)
{
    MPI_Bcast(output, rank ? 8192 : 16384, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
}

const scenario error_scenarios[] = {{"bad_arguments", bad_arguments},
                                    {"bad_on_one_rank", bad_on_one_rank},
                                    {"unequal_sizes", unequal_sizes},
                                    {"unequal_with_gaps", unequal_with_gaps},
                                    {"truncated", truncated},
                                    {"forgiven", forgiven},
                                    {NULL, NULL}};
