/* Scenarios about when communicators are made and freed. */
#include "mpi_program.h"

#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

static int never_copy(MPI_Comm comm, int key, void *extra, void *in, void *out, int *flag)
{
    (void)comm, (void)key, (void)extra, (void)in, (void)out;
    *flag = 0;
    CHECK(!"an attribute was copied");
    return MPI_SUCCESS;
}

/* Freed handles come back with other members. The last communicator is left to MPI_Finalize. */
static void communicators(void)
{
    int key;
    MPI_Comm_create_keyval(never_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    for (int round = 1; round <= 3; round++) {
        MPI_Comm part, copy;
        MPI_Comm_split(WORLD, rank % round, -rank, &part);
        check_size(part);
        MPI_Comm_dup(part, &copy);
        MPI_Comm_set_attr(copy, key, NULL);
        MPI_Comm_free(&part);
        check_size(copy);
        if (round < 3)
            MPI_Comm_free(&copy);
    }
    check_size(MPI_COMM_SELF);
}

static void *use_own_communicator(void *data)
{
    MPI_Comm *comm = data;
    for (int round = 0; round < 2; round++) {
        MPI_Comm copy;
        MPI_Comm_dup(*comm, &copy);
        for (int call = 0; call < 10; call++)
            check_size(call % 2 ? copy : *comm);
        MPI_Comm_free(&copy);
    }
    MPI_Comm_free(comm);
    return NULL;
}

static void threads(void)
{
    MPI_Comm comms[3];
    pthread_t handles[COUNT(comms)];
    for (size_t i = 0; i < COUNT(comms); i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (size_t i = 0; i < COUNT(comms); i++)
        CHECK(!pthread_create(&handles[i], NULL, use_own_communicator, &comms[i]));
    for (size_t i = 0; i < COUNT(comms); i++)
        pthread_join(handles[i], NULL);
}

static int last_words(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    check_size(WORLD);
    check_size(MPI_COMM_SELF);
    return MPI_SUCCESS;
}

/* Rank 0 makes its last collective before MPI_Finalize, and the others from inside it. */
static void finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &key, NULL);
    if (rank)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        check_size(WORLD);
}

static int refusals;

static int farewell(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)key, (void)value, (void)extra;
    check_size(comm);
    return refusals && refusals-- ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static void add_farewell(MPI_Comm comm)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, farewell, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free_keyval(&key);
}

/* The next communicator gets the handle of the one just freed. */
static void check_successor(void)
{
    MPI_Comm alone;
    MPI_Comm_split(WORLD, rank, 0, &alone);
    check_size(alone);
    MPI_Comm_free(&alone);
}

/* A delete callback calls a collective. Its attribute is set before the first collective on no
 * rank, on one or on all, and the communicator is freed in each way. */
static void callbacks(void)
{
    int (*const ways[])(MPI_Comm *) = {MPI_Comm_free, PMPI_Comm_free, MPI_Comm_disconnect};
    const int early_ranks[] = {0, 1, ranks};
    for (size_t turn = 0; turn < COUNT(ways) * COUNT(early_ranks); turn++) {
        MPI_Comm copy;
        MPI_Comm_dup(WORLD, &copy);
        const bool early = rank < early_ranks[turn / COUNT(ways)];
        if (early)
            add_farewell(copy);
        check_size(copy);
        if (!early)
            add_farewell(copy);
        ways[turn % COUNT(ways)](&copy);
        check_successor();
    }

    /* The only collective comes before the freeing on rank 0, and during it on the others. */
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    (rank ? add_farewell : check_size)(copy);
    MPI_Comm_free(&copy);
    check_successor();

    /* A callback that fails leaves the communicator alive. */
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &copy);
    check_size(copy);
    add_farewell(copy);
    refusals = 1;
    CHECK(MPI_Comm_free(&copy) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    check_size(copy);
    MPI_Comm_free(&copy);
    check_successor();
}

/* A receive outlives its communicator, which MPICH then deletes inside MPI_Wait: on all ranks or on
 * rank 0 alone, and with the first collective before the freeing or in the callback. */
static void lingering(void)
{
    for (int turn = 0; turn < 4; turn++) {
        const bool lingers = turn % 2 || !rank;
        MPI_Comm copy;
        MPI_Request requests[2];
        int got;
        MPI_Comm_dup(WORLD, &copy);
        add_farewell(copy);
        if (turn < 2)
            check_size(copy);
        if (lingers) {
            MPI_Irecv(&got, 1, MPI_INT, rank, 0, copy, &requests[0]);
            MPI_Issend(&rank, 1, MPI_INT, rank, 0, copy, &requests[1]);
            MPI_Comm_free(&copy);
            MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
            MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
            CHECK(got == rank);
        } else {
            MPI_Comm_free(&copy);
        }
        check_successor();
    }
}

/* Rank 0 has begun to copy one communicator when all make their first collective on another. */
static void idup(void)
{
    MPI_Comm older, newer, copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &older);
    MPI_Comm_dup(WORLD, &newer);
    if (rank)
        check_size(newer);
    MPI_Comm_idup(older, &copy, &request);
    for (int i = 0, done; !rank && i < 100; i++)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    if (!rank)
        check_size(newer);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Comm_idup. */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_size(copy);
}

static void *duplicate(void *comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(*(MPI_Comm *)comm, &copy);
    MPI_Comm_free(&copy);
    return NULL;
}

/* The same, with the copying in a thread. */
static void dup_in_threads(void)
{
    MPI_Comm older, newer;
    pthread_t copier;
    MPI_Comm_dup(WORLD, &older);
    MPI_Comm_dup(WORLD, &newer);
    if (rank)
        check_size(newer);
    CHECK(!pthread_create(&copier, NULL, duplicate, &older));
    if (!rank) {
        usleep(50000);
        check_size(newer);
    }
    pthread_join(copier, NULL);
}

/* MPI does not promise that this works, but it does in every library, and programs rely on it:
 * short calls with a root, and the freeing, come in another order on rank 0. */
static void cross(bool reduces)
{
    MPI_Comm comms[2];
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        check_size(comms[i]);
    }
    for (int turn = 0; turn < 2; turn++) {
        const int which = rank ? turn : !turn;
        int value = rank ? -1 : which;
        MPI_Bcast(&value, 1, MPI_INT, 0, comms[which]);
        CHECK(value == which);
        const int values[6] = {turn, turn, turn, turn, turn, turn};
        MPI_Scatter(values, 1, MPI_INT, &value, 1, MPI_INT, 0, comms[which]);
        CHECK(value == !which);
    }
    for (int turn = 0; reduces && turn < 2; turn++) {
        const int which = rank ? turn : !turn;
        int sum = -1;
        MPI_Reduce(&which, &sum, 1, MPI_INT, MPI_SUM, 0, comms[which]);
        CHECK(rank || sum == which * ranks);
        int values[6];
        MPI_Gather(&which, 1, MPI_INT, values, 1, MPI_INT, 0, comms[which]);
        CHECK(rank || values[ranks - 1] == which);
    }
    MPI_Comm_free(&comms[!rank]);
    MPI_Comm_free(&comms[!!rank]);
}

static void crossed(void)
{
    cross(false);
}

static void crossed_reductions(void)
{
    cross(true);
}

/* Each rank is in two pairs, round a ring, and frees neither. */
static void unfreed(void)
{
    for (int first = 0; first < ranks; first++) {
        const int place = (rank - first + ranks) % ranks;
        MPI_Comm pair;
        MPI_Comm_split(WORLD, place < 2 ? 0 : MPI_UNDEFINED, place, &pair);
        if (place < 2)
            MPI_Barrier(pair);
    }
}

static void merge(MPI_Comm inter, bool is_child)
{
    MPI_Comm both;
    MPI_Intercomm_merge(inter, is_child, &both);
    check_size(both);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&inter);
}

/* The launcher starts the child, so it has no layer. */
static void spawn(void)
{
    MPI_Comm child;
    MPI_Comm_spawn(program_path, (char *[]){"spawned", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &child,
                   MPI_ERRCODES_IGNORE);
    merge(child, false);
    check_size(WORLD);
}

static void spawned(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    merge(parent, true);
}

const scenario lifetime_scenarios[] = {{"communicators", communicators},
                                       {"threads", threads},
                                       {"finalize", finalize},
                                       {"callbacks", callbacks},
                                       {"lingering", lingering},
                                       {"idup", idup},
                                       {"dup_in_threads", dup_in_threads},
                                       {"crossed", crossed},
                                       {"crossed_reductions", crossed_reductions},
                                       {"unfreed", unfreed},
                                       {"spawn", spawn},
                                       {"spawned", spawned},
                                       {NULL, NULL}};
