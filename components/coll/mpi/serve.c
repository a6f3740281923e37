#include "mpi/serve.h"

#include "mpi/datatypes.h"
#include "mpi/registry.h"

#include <stdlib.h>

enum {
    MOST_PACKED_BYTES = 4 << 20
};

/* Collective if `bytes` is large. Packing would double the memory of a long message, which the
 * library can send piece by piece; and a rank cannot know that the others' buffers are dense. */
static bool is_too_long_to_pack(size_t bytes, bool dense, MPI_Comm comm)
{
    int all_dense = dense;
    return bytes > MOST_PACKED_BYTES &&
           (PMPI_Allreduce(MPI_IN_PLACE, &all_dense, 1, MPI_INT, MPI_MIN, comm) != MPI_SUCCESS ||
            !all_dense);
}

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
    return root >= 0 && root < bound->link->transport.ranks;
}

int serve_barrier(MPI_Comm comm)
{
    const binding *bound = registry_find(comm);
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
    const binding *bound = registry_find(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    typed_buffer typed;
    if (!is_rank(bound, root) || !describe_buffer(buffer, count, datatype, &typed) ||
        is_too_long_to_pack(typed.bytes, typed.dense, comm))
        return FALL_THROUGH;
    if (typed.dense)
        return bcast_bytes(bound, buffer, typed.bytes, root, comm);

    void *packed = malloc(typed.bytes);
    if (!packed)
        return raise_error(comm, MPI_ERR_NO_MEM);
    const bool sends = bound->link->transport.rank == root;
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
    const binding *bound = registry_find(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    mcaload_coll_type type;
    mcaload_coll_op operation;
    if (count < 0 || !is_rank(bound, root) ||
        (bound->link->transport.rank == root ? receive : send) == MPI_IN_PLACE ||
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
    const binding *bound = registry_find(comm);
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

/* One side of an allgather or an alltoall: blocks like `first`, and their consecutive bytes. */
typedef struct block_array {
    typed_buffer first;
    int blocks;
    char *bytes; /* the application's buffer itself, if that is dense */
} block_array;

static bool stage_blocks(block_array *array)
{
    array->bytes = array->first.dense ? array->first.address
                                      : malloc((size_t)array->blocks * array->first.bytes);
    return array->bytes != NULL;
}

static void unstage_blocks(const block_array *array)
{
    if (!array->first.dense)
        free(array->bytes);
}

static int pack_blocks(const block_array *array, int from, int count, MPI_Comm comm)
{
    int code = MPI_SUCCESS;
    for (int i = from; !array->first.dense && code == MPI_SUCCESS && i < from + count; i++) {
        const typed_buffer block = nth_buffer(&array->first, i);
        code = pack_buffer(&block, array->bytes + (size_t)i * block.bytes, comm);
    }
    return code;
}

static int unpack_blocks(const block_array *array, MPI_Comm comm)
{
    int code = MPI_SUCCESS;
    for (int i = 0; !array->first.dense && code == MPI_SUCCESS && i < array->blocks; i++) {
        const typed_buffer block = nth_buffer(&array->first, i);
        code = unpack_buffer(&block, array->bytes + (size_t)i * block.bytes, comm);
    }
    return code;
}

/* A collective that receives a block from every rank. */
typedef struct block_collective {
    mcaload_status (*run)(mcaload_coll_comm *comm, const void *send, void *receive, size_t bytes,
                          mcaload_error *error);
    bool sends_one_block;
} block_collective;

/* `out` is `in` itself for MPI_IN_PLACE. */
static int move_blocks(const block_collective *collective, const binding *bound,
                       const block_array *out, const block_array *in, MPI_Comm comm)
{
    const int from = out == in && collective->sends_one_block ? bound->link->transport.rank : 0;
    int code = pack_blocks(out, from, collective->sends_one_block ? 1 : out->blocks, comm);
    mcaload_error error;
    if (code == MPI_SUCCESS)
        code = conclude(collective->run(bound->coll, out->bytes + (size_t)from * in->first.bytes,
                                        in->bytes, in->first.bytes, &error),
                        &error, comm);
    return code == MPI_SUCCESS ? unpack_blocks(in, comm) : code;
}

static int serve_blocks(const block_collective *collective, const void *send, MPI_Count send_count,
                        MPI_Datatype send_type, void *receive, MPI_Count receive_count,
                        MPI_Datatype receive_type, MPI_Comm comm)
{
    const binding *bound = registry_find(comm);
    if (!bound || !bound->coll)
        return without_coll(bound, comm);
    const bool in_place = send == MPI_IN_PLACE;
    block_array in = {.blocks = bound->link->transport.ranks};
    block_array out = {.blocks = collective->sends_one_block ? 1 : in.blocks};
    if (!describe_buffer(receive, receive_count, receive_type, &in.first) ||
        (!in_place &&
         (!describe_buffer((void *)(uintptr_t)send, send_count, send_type, &out.first) ||
          out.first.bytes != in.first.bytes)))
        return FALL_THROUGH;
    if (!in.first.bytes)
        return MPI_SUCCESS;
    if (is_too_long_to_pack((size_t)in.blocks * in.first.bytes,
                            in.first.dense && (in_place || out.first.dense), comm))
        return FALL_THROUGH;
    const int code = stage_blocks(&in) && (in_place || stage_blocks(&out))
                         ? move_blocks(collective, bound, in_place ? &in : &out, &in, comm)
                         : raise_error(comm, MPI_ERR_NO_MEM);
    unstage_blocks(&in);
    unstage_blocks(&out);
    return code;
}

int serve_allgather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    static const block_collective allgather = {mcaload_coll_allgather, true};
    return serve_blocks(&allgather, send, send_count, send_type, receive, receive_count,
                        receive_type, comm);
}

int serve_alltoall(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                   MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    static const block_collective alltoall = {mcaload_coll_alltoall, false};
    return serve_blocks(&alltoall, send, send_count, send_type, receive, receive_count,
                        receive_type, comm);
}
