#include "mpi/serve.h"

#include "mpi/datatypes.h"
#include "mpi/registry.h"

#include <stdlib.h>

static int raise_error(MPI_Comm comm, int code)
{
    PMPI_Comm_call_errhandler(comm, code);
    return code;
}

/* For a communicator that has no coll communicator behind it. */
static int without_coll(const binding *bound, MPI_Comm comm)
{
    return bound ? raise_error(comm, MPI_ERR_OTHER) : FALL_THROUGH;
}

static int conclude(mcaload_status status, const mcaload_error *error, MPI_Comm comm)
{
    if (status == MCALOAD_OK)
        return MPI_SUCCESS;
    if (status == MCALOAD_ERR_NONE)
        return FALL_THROUGH;
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, error->message);
    return raise_error(comm, status == MCALOAD_ERR_USAGE ? MPI_ERR_ARG : MPI_ERR_OTHER);
}

static bool is_rank(const binding *bound, int root)
{
    return root >= 0 && root < bound->transport->ranks;
}

int serve_barrier(MPI_Comm comm)
{
    const binding *bound = binding_of(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    mcaload_error error;
    return conclude(mcaload_coll_barrier(bound->coll, &error), &error, comm);
}

static int bcast_bytes(const binding *bound, void *data, size_t bytes, int root, MPI_Comm comm)
{
    mcaload_error error;
    return conclude(mcaload_coll_bcast(bound->coll, data, bytes, root, &error), &error, comm);
}

int serve_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    const binding *bound = binding_of(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    typed_buffer typed;
    if (!is_rank(bound, root) || !describe_buffer(buffer, count, datatype, &typed))
        return FALL_THROUGH;
    if (typed.dense)
        return bcast_bytes(bound, buffer, typed.bytes, root, comm);

    void *packed = malloc(typed.bytes);
    if (!packed)
        return raise_error(comm, MPI_ERR_NO_MEM);
    const bool sends = bound->transport->rank == root;
    int code = sends ? pack_buffer(&typed, packed, comm) : MPI_SUCCESS;
    if (code == MPI_SUCCESS)
        code = bcast_bytes(bound, packed, typed.bytes, root, comm);
    if (code == MPI_SUCCESS && !sends)
        code = unpack_buffer(&typed, packed, comm);
    free(packed);
    return code;
}

int serve_reduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm)
{
    const binding *bound = binding_of(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    mcaload_coll_type type;
    mcaload_coll_op operation;
    if (count < 0 || !is_rank(bound, root) ||
        (bound->transport->rank == root ? receive : send) == MPI_IN_PLACE ||
        !translate_reduction(datatype, op, &type, &operation))
        return FALL_THROUGH;
    mcaload_error error;
    return conclude(mcaload_coll_reduce(bound->coll, send == MPI_IN_PLACE ? receive : send, receive,
                                        (size_t)count, type, operation, root, &error),
                    &error, comm);
}

int serve_allreduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype,
                    MPI_Op op, MPI_Comm comm)
{
    const binding *bound = binding_of(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    mcaload_coll_type type;
    mcaload_coll_op operation;
    if (count < 0 || receive == MPI_IN_PLACE ||
        !translate_reduction(datatype, op, &type, &operation))
        return FALL_THROUGH;
    mcaload_error error;
    return conclude(mcaload_coll_allreduce(bound->coll, send == MPI_IN_PLACE ? receive : send,
                                           receive, (size_t)count, type, operation, &error),
                    &error, comm);
}

/* Gathers into `blocks`, which is the application's buffer itself if that is dense. */
static int gather_bytes(const binding *bound, const typed_buffer *own, char *blocks, MPI_Comm comm)
{
    char *own_block = blocks + (size_t)bound->transport->rank * own->bytes;
    const int code = own->dense ? MPI_SUCCESS : pack_buffer(own, own_block, comm);
    if (code != MPI_SUCCESS)
        return code;
    mcaload_error error;
    return conclude(mcaload_coll_allgather(bound->coll, own->dense ? own->address : own_block,
                                           blocks, own->bytes, &error),
                    &error, comm);
}

int serve_allgather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    const binding *bound = binding_of(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    typed_buffer first, own;
    if (!describe_buffer(receive, receive_count, receive_type, &first))
        return FALL_THROUGH;
    if (send == MPI_IN_PLACE)
        own = nth_buffer(&first, bound->transport->rank);
    else if (!describe_buffer((void *)(uintptr_t)send, send_count, send_type, &own) ||
             own.bytes != first.bytes)
        return FALL_THROUGH;
    if (!first.bytes)
        return MPI_SUCCESS;
    if (first.dense)
        return gather_bytes(bound, &own, receive, comm);

    char *blocks = malloc((size_t)bound->transport->ranks * first.bytes);
    if (!blocks)
        return raise_error(comm, MPI_ERR_NO_MEM);
    int code = gather_bytes(bound, &own, blocks, comm);
    for (int rank = 0; code == MPI_SUCCESS && rank < bound->transport->ranks; rank++) {
        const typed_buffer block = nth_buffer(&first, rank);
        code = unpack_buffer(&block, blocks + (size_t)rank * first.bytes, comm);
    }
    free(blocks);
    return code;
}
