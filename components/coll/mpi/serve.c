#include "mpi/serve.h"

#include "base/message.h"
#include "mpi/aliases.h"
#include "mpi/packing.h"
#include "mpi/registry.h"

/* Open MPI takes a bcast that is shorter than the receiver's buffer, and MPICH does not. */
#ifdef OPEN_MPI
static const bool takes_shorter_bcast = true;
#else
static const bool takes_shorter_bcast = false;
#endif

/* One collective on a communicator that the components serve. */
typedef struct attempt {
    MPI_Comm comm;
    const binding *bound;
    channel *link;
    mcaload_coll_call call;
    mcaload_coll_check check;
} attempt;

static int raise_error(MPI_Comm comm, int code)
{
    PMPI_Comm_call_errhandler(comm, code);
    return code;
}

/* False if the communicator has no coll communicator behind it. */
static bool begin(attempt *work, mcaload_coll_function function, int root, MPI_Comm comm)
{
    work->comm = comm;
    work->bound = registry_find(comm);
    if (!work->bound || !work->bound->coll)
        return false;
    work->link = work->bound->link;
    work->link->stream = stream_of(function);
    work->check = (mcaload_coll_check){.size = sizeof work->check};
    work->call = (mcaload_coll_call){
        .size = sizeof work->call, .function = function, .root = root, .check = &work->check};
    return true;
}

static int without_coll(const attempt *work)
{
    return work->bound ? raise_error(work->comm, MPI_ERR_OTHER) : FALL_THROUGH;
}

/* For arguments that the library refuses. Other ranks may have gone ahead, and left messages. */
static int let_library_refuse(const attempt *work)
{
    work->link->failed = true;
    return FALL_THROUGH;
}

/* Buffers that the framework refuses, such as overlapping ones, are the library's to judge. */
static int run(attempt *work)
{
    mcaload_error error;
    mcaload_status status = mcaload_coll_run_checked(work->bound->coll, &work->call, &error);
    if (status == MCALOAD_ERR_USAGE) {
        work->check.abstains = true;
        status = mcaload_coll_run_checked(work->bound->coll, &work->call, &error);
    }
    if (status == MCALOAD_OK)
        return MPI_SUCCESS;
    if (status == MCALOAD_ERR_NONE)
        return FALL_THROUGH;
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, error.message);
    return raise_error(work->comm, MPI_ERR_OTHER);
}

static int report_sizes(const attempt *work, size_t bytes, int code)
{
    mcaload_error line;
    const int rank = work->link->transport.rank;
    if (work->call.function == MCALOAD_COLL_BCAST)
        compose(&line, "bcast: the root sent %zu bytes, but rank %d expects %zu; pass equal sizes",
                work->check.root_bytes, rank, bytes);
    else
        compose(&line,
                "%s: rank %d passes %zu bytes, but another rank has another count or datatype; "
                "pass equal ones",
                mcaload_coll_function_name(work->call.function), rank, bytes);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
    return raise_error(work->comm, code);
}

static bool is_root(const attempt *work)
{
    return work->link->transport.rank == work->call.root;
}

static bool has_valid_root(const attempt *work)
{
    return work->call.root >= 0 && work->call.root < work->link->transport.ranks;
}

static bool describe(const attempt *work, const void *address, MPI_Count count,
                     MPI_Datatype datatype, typed_buffer *buffer)
{
    return describe_buffer(address, count, datatype, work->link->carrier.comm, buffer);
}

static int unpack(const attempt *work, const block_array *array)
{
    const int code = unpack_blocks(array, work->link->carrier.comm);
    return code == MPI_SUCCESS ? code : raise_error(work->comm, code);
}

int serve_barrier(MPI_Comm comm)
{
    attempt work;
    return begin(&work, MCALOAD_COLL_BARRIER, 0, comm) ? run(&work) : without_coll(&work);
}

/* Unpacks fewer bytes than the buffer holds, which only a receive can do. */
static int unpack_shorter(const attempt *work, const block_array *data)
{
    const carrier *on = &work->link->carrier;
    const int tag = channel_tag_to(work->link, work->link->transport.rank);
    const int code = PMPI_Sendrecv(
        data->bytes, (int)work->check.root_bytes, MPI_PACKED, on->rank, tag, data->first.address,
        (int)data->first.count, data->first.datatype, on->rank, tag, on->comm, MPI_STATUS_IGNORE);
    return code == MPI_SUCCESS ? code : raise_error(work->comm, code);
}

static int bcast_staged(attempt *work, const block_array *data)
{
    const size_t bytes = data->first.bytes;
    work->call.send = work->call.receive = data->bytes;
    work->call.count = bytes;
    work->check.abstains =
        !data->bytes ||
        (is_root(work) && pack_blocks(data, 0, 1, work->link->carrier.comm) != MPI_SUCCESS);
    const int code = run(work);
    if (code != MPI_SUCCESS || is_root(work))
        return code;
    if (!work->check.differs)
        return unpack(work, data);
    if (work->check.root_bytes > bytes)
        return report_sizes(work, bytes, MPI_ERR_TRUNCATE);
    if (!takes_shorter_bcast || work->check.abstains)
        return report_sizes(work, bytes, MPI_ERR_OTHER);
    return data->first.dense ? MPI_SUCCESS : unpack_shorter(work, data);
}

/* For a rank with no memory, which cannot abstain from a bcast whose root goes ahead. It is not
 * inlined, so that only such a call takes the stack space. */
__attribute__((noinline)) static int bcast_on_stack(attempt *work, block_array data)
{
    char packed[MCALOAD_COLL_EAGER_BYTES];
    data.bytes = packed;
    return bcast_staged(work, &data);
}

int serve_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, MCALOAD_COLL_BCAST, root, comm))
        return without_coll(&work);
    block_array data = {.blocks = 1};
    if (!has_valid_root(&work) || !describe(&work, buffer, count, datatype, &data.first))
        return let_library_refuse(&work);
    if (!data.first.bytes)
        return FALL_THROUGH;
    if (!stage_blocks(&data) && data.first.bytes <= MCALOAD_COLL_EAGER_BYTES)
        return bcast_on_stack(&work, data);
    const int code = bcast_staged(&work, &data);
    unstage_blocks(&data);
    return code;
}

/* `receives` is false for the ranks of a reduce other than its root. */
static int serve_reduction(attempt *work, const void *send, void *receive, bool receives,
                           MPI_Count count, MPI_Datatype datatype, MPI_Op op)
{
    if (op == MPI_OP_NULL)
        return let_library_refuse(work);
    if (!translate_op(op, &work->call.op))
        return FALL_THROUGH;
    typed_buffer values;
    work->call.send = receives && send == MPI_IN_PLACE ? receive : send;
    work->call.receive = receives ? receive : NULL;
    if (!describe(work, work->call.send, count, datatype, &values) ||
        (receives && (receive == MPI_IN_PLACE || (!receive && values.dense && values.bytes))))
        return let_library_refuse(work);
    if (!values.bytes)
        return FALL_THROUGH;
    const bool aliased = receives && send == receive;
    const bool is_reduce = work->call.function == MCALOAD_COLL_REDUCE;
    if (aliased && is_reduce && aliases_are_refused())
        return let_library_refuse(work);
    work->check.abstains = !translate_elements(&values, &work->call) || (aliased && !is_reduce);
    const int code = run(work);
    return code == MPI_SUCCESS && work->check.differs
               ? report_sizes(work, values.bytes, MPI_ERR_TRUNCATE)
               : code;
}

int serve_reduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, MCALOAD_COLL_REDUCE, root, comm))
        return without_coll(&work);
    if (!has_valid_root(&work))
        return let_library_refuse(&work);
    return serve_reduction(&work, send, receive, is_root(&work), count, datatype, op);
}

int serve_allreduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype,
                    MPI_Op op, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, MCALOAD_COLL_ALLREDUCE, 0, comm))
        return without_coll(&work);
    return serve_reduction(&work, send, receive, true, count, datatype, op);
}

/* Stages and packs both sides of an allgather or an alltoall, and fills in the call. `out` is `in`
 * itself for MPI_IN_PLACE. False if this rank must abstain. */
static bool prepare_blocks(attempt *work, block_array *out, block_array *in)
{
    const size_t bytes = in->first.bytes;
    const bool gathers = work->call.function == MCALOAD_COLL_ALLGATHER;
    const int own = gathers ? work->link->transport.rank : 0, from = out == in ? own : 0;
    if (out->first.bytes != bytes || !stage_blocks(in) ||
        (out != in && (!stage_blocks(out) || out->bytes == in->bytes + (size_t)own * bytes)))
        return false;
    work->call.send = out->bytes + (size_t)from * bytes;
    work->call.receive = in->bytes;
    work->call.count = bytes;
    return pack_blocks(out, from, gathers ? 1 : out->blocks, work->link->carrier.comm) ==
           MPI_SUCCESS;
}

static int serve_blocks(mcaload_coll_function function, const void *send, MPI_Count send_count,
                        MPI_Datatype send_type, void *receive, MPI_Count receive_count,
                        MPI_Datatype receive_type, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, function, 0, comm))
        return without_coll(&work);
    const bool in_place = send == MPI_IN_PLACE;
    block_array in = {.blocks = work.link->transport.ranks};
    block_array out = {.blocks = function == MCALOAD_COLL_ALLGATHER ? 1 : in.blocks};
    if (receive == MPI_IN_PLACE || receive_count < 0 || receive_type == MPI_DATATYPE_NULL ||
        (!in_place && !describe(&work, send, send_count, send_type, &out.first)))
        return let_library_refuse(&work);
    /* Open MPI's allgather does not ask whether the receiving type is committed. */
    const bool valid = describe(&work, receive, receive_count, receive_type, &in.first);
    if (valid && !in.first.bytes && !out.first.bytes)
        return FALL_THROUGH;
    work.check.abstains = !valid || !prepare_blocks(&work, in_place ? &in : &out, &in);
    int code = run(&work);
    if (code == MPI_SUCCESS)
        code = work.check.differs ? report_sizes(&work, in.first.bytes, MPI_ERR_TRUNCATE)
                                  : unpack(&work, &in);
    unstage_blocks(&in);
    unstage_blocks(&out);
    return code;
}

int serve_allgather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    return serve_blocks(MCALOAD_COLL_ALLGATHER, send, send_count, send_type, receive, receive_count,
                        receive_type, comm);
}

int serve_alltoall(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                   MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    return serve_blocks(MCALOAD_COLL_ALLTOALL, send, send_count, send_type, receive, receive_count,
                        receive_type, comm);
}
