/* The transport over MPI's point-to-point calls. */
#include <mpi.h>

#include "base/message.h"

#include <stdlib.h>

enum {
    DATA_TAG = 1,
    UNUSED_TAG = 2,
    LONGEST_MESSAGE = 1 << 30 /* MPI counts in int */
};

typedef struct channel {
    mcaload_coll_transport transport;
    MPI_Comm comm;
} channel;

static bool exchange_once(MPI_Comm comm, int to, const void *send, int send_bytes, int from,
                          void *receive, int receive_bytes)
{
    if (from == MCALOAD_COLL_NOBODY)
        return PMPI_Send(send, send_bytes, MPI_BYTE, to, DATA_TAG, comm) == MPI_SUCCESS;
    MPI_Status status;
    const int code =
        to == MCALOAD_COLL_NOBODY
            ? PMPI_Recv(receive, receive_bytes, MPI_BYTE, from, DATA_TAG, comm, &status)
            : PMPI_Sendrecv(send, send_bytes, MPI_BYTE, to, DATA_TAG, receive, receive_bytes,
                            MPI_BYTE, from, DATA_TAG, comm, &status);
    int received;
    return code == MPI_SUCCESS && PMPI_Get_count(&status, MPI_BYTE, &received) == MPI_SUCCESS &&
           received == receive_bytes;
}

static int next_piece(size_t bytes, size_t done)
{
    return bytes <= done                    ? 0
           : bytes - done < LONGEST_MESSAGE ? (int)(bytes - done)
                                            : LONGEST_MESSAGE;
}

static bool exchange(void *data, int to, const void *send, size_t send_bytes, int from,
                     void *receive, size_t receive_bytes)
{
    const channel *own = data;
    for (size_t done = 0; to != MCALOAD_COLL_NOBODY || from != MCALOAD_COLL_NOBODY;) {
        if (!exchange_once(own->comm, to, send, next_piece(send_bytes, done), from, receive,
                           next_piece(receive_bytes, done)))
            return false;
        done += LONGEST_MESSAGE;
        if (done < send_bytes)
            send = (const char *)send + LONGEST_MESSAGE;
        else
            to = MCALOAD_COLL_NOBODY;
        if (done < receive_bytes)
            receive = (char *)receive + LONGEST_MESSAGE;
        else
            from = MCALOAD_COLL_NOBODY;
    }
    return true;
}

/* A probe that finds a message may return without doing any work, so it looks for none. */
static void progress(void *data)
{
    int found;
    PMPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, ((const channel *)data)->comm, &found,
                MPI_STATUS_IGNORE);
}

/* Unlike a duplicate, this does not run the copy callbacks of the application's attributes. */
static int make_private(MPI_Comm comm, MPI_Comm *copy)
{
    MPI_Group group;
    int code = PMPI_Comm_group(comm, &group);
    if (code != MPI_SUCCESS)
        return code;
    code = PMPI_Comm_create(comm, group, copy);
    PMPI_Group_free(&group);
    return code == MPI_SUCCESS ? PMPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN) : code;
}

/* A node is known by its lowest rank. */
static int find_node(MPI_Comm comm, int rank, int *node)
{
    MPI_Comm neighbours;
    int code = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &neighbours);
    if (code != MPI_SUCCESS)
        return code;
    *node = rank;
    code = PMPI_Bcast(node, 1, MPI_INT, 0, neighbours);
    PMPI_Comm_free(&neighbours);
    return code;
}

static mcaload_status explain(int code, mcaload_error *error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    PMPI_Error_string(code, text, &length);
    return FAILURE(error, MCALOAD_ERR_SYSTEM, "MPI cannot make a private communicator: %s", text);
}

mcaload_status mcaload_coll_mpi_new(MPI_Comm comm, mcaload_coll_transport **transport,
                                    mcaload_error *error)
{
    int inter = 0, rank = 0, ranks = 0, node = 0;
    if (transport)
        *transport = NULL;
    if (!transport || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "mcaload_coll_mpi_new() needs an intracommunicator and a place for its "
                       "result");
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    channel *made = malloc(sizeof *made);
    const int own_shortage = made ? ranks : rank;
    int first_short = ranks;
    MPI_Comm copy = MPI_COMM_NULL;
    int code = make_private(comm, &copy);
    if (code == MPI_SUCCESS)
        code = find_node(copy, rank, &node);
    if (code == MPI_SUCCESS)
        code = PMPI_Allreduce(&own_shortage, &first_short, 1, MPI_INT, MPI_MIN, copy);
    if (code != MPI_SUCCESS || first_short < ranks || !made) {
        if (copy != MPI_COMM_NULL)
            PMPI_Comm_free(&copy);
        free(made);
        if (code != MPI_SUCCESS)
            return explain(code, error);
        return FAILURE(error, MCALOAD_ERR_MEMORY, "out of memory on rank %d", first_short);
    }
    *made = (channel){
        {sizeof made->transport, rank, ranks, (uint64_t)node, made, exchange, progress}, copy};
    *transport = &made->transport;
    return MCALOAD_OK;
}

void mcaload_coll_mpi_free(mcaload_coll_transport *transport)
{
    if (!transport)
        return;
    channel *own = transport->data;
    int finalized = 0;
    PMPI_Finalized(&finalized);
    if (!finalized)
        PMPI_Comm_free(&own->comm);
    free(own);
}
