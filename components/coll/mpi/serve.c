#include "mpi/serve.h"

#include "base/message.h"
#include "mpi/aliases.h"
#include "mpi/packing.h"
#include "mpi/registry.h"

#include <string.h>

/* Open MPI takes a bcast or scatter that is shorter than the receiver's buffer, and a receiving
 * type of a gather or scatter that is not committed. MPICH does neither. */
#ifdef OPEN_MPI
static const bool is_lenient = true;
#else
static const bool is_lenient = false;
#endif

/* One collective on a communicator that the components serve. */
typedef struct attempt {
    MPI_Comm comm;
    const binding *bound;
    channel *link;
    mcaload_coll_call call;
    mcaload_coll_check check;
    const typed_buffer *own; /* the root's own block of a gather or scatter; NULL in place */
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
    work->link->calls++;
    mcaload_status status = mcaload_coll_run_checked(work->bound->coll, &work->call, &error);
    if (status == MCALOAD_ERR_USAGE) {
        work->check.abstains = true;
        status = mcaload_coll_run_checked(work->bound->coll, &work->call, &error);
    }
    if (status == MCALOAD_OK)
        return MPI_SUCCESS;
    if (status == MCALOAD_ERR_NONE)
        return FALL_THROUGH;
    work->link->failed = true;
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, error.message);
    return raise_error(work->comm, MPI_ERR_OTHER);
}

static int report_sizes(const attempt *work, size_t bytes, int code)
{
    mcaload_error line;
    const int rank = work->link->transport.rank;
    const char *function = mcaload_coll_function_name(work->call.function);
    if (is_from_root(work->call.function))
        compose(&line, "%s: the root sent %zu bytes, but rank %d expects %zu; pass equal sizes",
                function, work->check.root_bytes, rank, bytes);
    else
        compose(&line,
                "%s: rank %d passes %zu bytes, but another rank has another count or datatype; "
                "pass equal ones",
                function, rank, bytes);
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

/* For any rank of a bcast, and for the receivers of a scatter. */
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
    if (!is_lenient || work->check.abstains)
        return report_sizes(work, bytes, MPI_ERR_OTHER);
    return data->first.dense ? MPI_SUCCESS : unpack_shorter(work, data);
}

/* Makes a call with a root. The `bytes` of `data` are NULL if it could not be staged. */
typedef int staged_fn(attempt *work, const block_array *data);

/* For a rank with no memory, which cannot abstain from a call whose senders go ahead. It is not
 * inlined, so that only such a call takes the stack space. */
__attribute__((noinline)) static int serve_on_stack(attempt *work, block_array data,
                                                    staged_fn *serve)
{
    char packed[MCALOAD_COLL_EAGER_BYTES];
    data.bytes = packed;
    return serve(work, &data);
}

/* For the same reason, the root of a short gather packs any amount. */
static int stage_and_serve(attempt *work, block_array *data, staged_fn *serve)
{
    const size_t each = data->first.bytes;
    if (!each)
        return FALL_THROUGH;
    const bool must =
        work->call.function == MCALOAD_COLL_GATHER && each <= MCALOAD_COLL_EAGER_BYTES;
    if (!stage_blocks(data, must ? SIZE_MAX : MOST_PACKED_BYTES) &&
        each <= MCALOAD_COLL_EAGER_BYTES / (size_t)data->blocks)
        return serve_on_stack(work, *data, serve);
    const int code = serve(work, data);
    unstage_blocks(data);
    return code;
}

int serve_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, MCALOAD_COLL_BCAST, root, comm))
        return without_coll(&work);
    block_array data = {.blocks = 1};
    if (!has_valid_root(&work) || !describe(&work, buffer, count, datatype, &data.first))
        return let_library_refuse(&work);
    return stage_and_serve(&work, &data, bcast_staged);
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
    if (aliased && is_reduce && aliases_are_refused(MCALOAD_COLL_REDUCE))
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
    if (out->first.bytes != bytes || !stage_blocks(in, MOST_PACKED_BYTES) ||
        (out != in &&
         (!stage_blocks(out, MOST_PACKED_BYTES) || out->bytes == in->bytes + (size_t)own * bytes)))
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

static int gather_to_root(attempt *work, const block_array *data)
{
    work->call.send = data->bytes;
    work->call.count = data->first.bytes;
    work->check.abstains =
        !data->bytes || pack_blocks(data, 0, 1, work->link->carrier.comm) != MPI_SUCCESS;
    return run(work);
}

/* Where the root's own block is among those of all ranks. The layer moves that one itself, since
 * libraries let it overlap the others. NULL if the root must abstain. */
static char *own_place(const attempt *work, const block_array *all)
{
    const bool fits = all->bytes && (!work->own || work->own->bytes == all->first.bytes);
    return fits ? all->bytes + (size_t)work->call.root * all->first.bytes : NULL;
}

static int gather_at_root(attempt *work, const block_array *all)
{
    MPI_Comm on = work->link->carrier.comm;
    const typed_buffer *own = work->own;
    char *place = own_place(work, all);
    if (own && place && own->address == place && aliases_are_refused(MCALOAD_COLL_GATHER))
        return let_library_refuse(work);
    if (own && place && own->dense)
        memmove(place, own->address, own->bytes);
    work->call.send = place;
    work->call.receive = all->bytes;
    work->call.count = all->first.bytes;
    work->check.abstains =
        !place || (own ? pack_blocks(&(block_array){*own, 1, place}, 0, 1, on)
                       : pack_blocks(all, work->call.root, 1, on)) != MPI_SUCCESS;
    const int code = run(work);
    if (code != MPI_SUCCESS)
        return code;
    if (!all->bytes && all->first.bytes <= MCALOAD_COLL_EAGER_BYTES)
        return raise_error(work->comm, MPI_ERR_NO_MEM);
    return work->check.differs ? report_sizes(work, all->first.bytes, MPI_ERR_TRUNCATE)
                               : unpack(work, all);
}

static int scatter_from_root(attempt *work, const block_array *all)
{
    const typed_buffer *own = work->own;
    char *place = own_place(work, all);
    work->call.send = all->bytes;
    work->call.receive = place;
    work->call.count = all->first.bytes;
    work->check.abstains =
        !place || (own && own->address == place) ||
        pack_blocks(all, 0, all->blocks, work->link->carrier.comm) != MPI_SUCCESS;
    const int code = run(work);
    if (code != MPI_SUCCESS || !own || !place)
        return code;
    if (own->dense)
        memmove(own->address, place, own->bytes);
    return unpack(work, &(block_array){*own, 1, place});
}

/* A buffer as the program gives it. */
typedef struct operand {
    const void *address;
    MPI_Count count;
    MPI_Datatype datatype;
} operand;

static bool describe_operand(const attempt *work, const operand *given, bool receives,
                             typed_buffer *buffer)
{
    return describe(work, given->address, given->count, given->datatype, buffer) ||
           (is_lenient && receives &&
            describe_buffer(given->address, given->count, given->datatype, MPI_COMM_NULL, buffer));
}

static int serve_rooted(mcaload_coll_function function, const operand *one, const operand *many,
                        int root, MPI_Comm comm)
{
    attempt work;
    if (!begin(&work, function, root, comm))
        return without_coll(&work);
    const bool gathers = function == MCALOAD_COLL_GATHER;
    const bool in_place = is_root(&work) && one->address == MPI_IN_PLACE;
    block_array own = {.blocks = 1}, all = {.blocks = work.link->transport.ranks};
    if (!has_valid_root(&work) ||
        (!in_place && !describe_operand(&work, one, !gathers, &own.first)) ||
        (is_root(&work) && !describe_operand(&work, many, gathers, &all.first)))
        return let_library_refuse(&work);
    if (!is_root(&work) || (!in_place && !own.first.bytes))
        return stage_and_serve(&work, &own, gathers ? gather_to_root : bcast_staged);
    work.own = in_place ? NULL : &own.first;
    return stage_and_serve(&work, &all, gathers ? gather_at_root : scatter_from_root);
}

int serve_gather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                 MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm)
{
    return serve_rooted(MCALOAD_COLL_GATHER, &(operand){send, send_count, send_type},
                        &(operand){receive, receive_count, receive_type}, root, comm);
}

int serve_scatter(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                  MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm)
{
    return serve_rooted(MCALOAD_COLL_SCATTER, &(operand){receive, receive_count, receive_type},
                        &(operand){send, send_count, send_type}, root, comm);
}
