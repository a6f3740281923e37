/* The collectives: check the arguments, then dispatch. */
#include "base/combine.h"
#include "base/comm.h"
#include "base/dispatch.h"
#include "base/functions.h"
#include "base/message.h"

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes;
}

static size_t blocks_in(buffer_shape shape, const mcaload_coll_comm *comm,
                        const mcaload_coll_call *call)
{
    if ((shape == SHAPE_ONE_AT_ROOT || shape == SHAPE_ONE_PER_RANK_AT_ROOT) &&
        call->root != comm->transport.rank)
        return 0;
    return shape >= SHAPE_ONE_PER_RANK ? (size_t)comm->transport.ranks : 1;
}

static const char *fault_in_buffers(const mcaload_coll_comm *comm, const mcaload_coll_call *call)
{
    const function_row *row = &function_table[call->function];
    const size_t sent = blocks_in(row->send, comm, call);
    const size_t received = blocks_in(row->receive, comm, call);
    size_t longer;
    if (__builtin_mul_overflow(call->count, call->width * (sent > received ? sent : received),
                               &longer) ||
        longer > PTRDIFF_MAX)
        return "the count is larger than any buffer can be";
    if ((sent && !call->send) || (received && !call->receive))
        return "a buffer is NULL";
    const size_t block = bytes_of(call);
    const size_t own_place = (size_t)comm->transport.rank * block;
    const bool in_place = (uintptr_t)call->send + (sent > received ? own_place : 0) ==
                          (uintptr_t)call->receive + (received > sent ? own_place : 0);
    if (sent && received && !in_place &&
        overlap(call->send, sent * block, call->receive, received * block))
        return "the buffers overlap, but not as they would in place";
    return NULL;
}

static mcaload_status start(mcaload_coll_comm *comm, mcaload_coll_function function,
                            mcaload_coll_call *call, mcaload_error *error)
{
    const function_row *row = &function_table[function];
    call->size = sizeof *call;
    call->function = function;
    call->width = 1;
    if (!comm)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: the communicator is NULL", row->name);
    if (comm->state != COMM_WORKING)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: the communicator %s and can only be freed",
                       row->name, comm->state == COMM_BROKEN ? "has failed before" : "is disabled");
    if (row->send == SHAPE_ABSENT)
        return dispatch(comm, call, error);
    if (call->root < 0 || call->root >= comm->transport.ranks)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: the root is %d, but ranks go from 0 to %d",
                       row->name, call->root, comm->transport.ranks - 1);
    if (call->check && call->check->abstains)
        return dispatch_checked(comm, call, error);
    if (row->reduces && !choose_arithmetic(call))
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "%s: type %d or operation %d is unknown, or the two do not go together",
                       row->name, (int)call->type, (int)call->op);
    if (!call->count)
        return MCALOAD_OK;
    const char *fault = fault_in_buffers(comm, call);
    if (fault)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: %s", row->name, fault);
    return call->check ? dispatch_checked(comm, call, error) : dispatch(comm, call, error);
}

mcaload_status mcaload_coll_run_checked(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                        mcaload_error *error)
{
    if (!comm || !call || !MCALOAD_COLL_HAS(mcaload_coll_call, call, check) || !call->check ||
        !MCALOAD_COLL_HAS(mcaload_coll_check, call->check, root_bytes) ||
        (unsigned)call->function >= FUNCTION_COUNT)
        return FAILURE(error, MCALOAD_ERR_USAGE,
                       "mcaload_coll_run_checked() needs a communicator, and a call with `size`, a "
                       "known `function`, and a `check` with `size`");
    const function_row *row = &function_table[call->function];
    mcaload_coll_call own = {0};
    call->check->differs = false;
    if (row->send == SHAPE_ABSENT)
        return start(comm, call->function, &own, error);
    own.check = call->check;
    if (row->has_root)
        own.root = call->root;
    if (call->check->abstains)
        return start(comm, call->function, &own, error);
    own.send = blocks_in(row->send, comm, call) ? call->send : NULL;
    own.receive = blocks_in(row->receive, comm, call) ? call->receive : NULL;
    own.count = call->count;
    if (row->reduces) {
        own.type = call->type;
        own.op = call->op;
    }
    return start(comm, call->function, &own, error);
}

mcaload_status mcaload_coll_barrier(mcaload_coll_comm *comm, mcaload_error *error)
{
    mcaload_coll_call call = {0};
    return start(comm, MCALOAD_COLL_BARRIER, &call, error);
}

mcaload_status mcaload_coll_bcast(mcaload_coll_comm *comm, void *buffer, size_t bytes, int root,
                                  mcaload_error *error)
{
    mcaload_coll_call call = {.root = root, .send = buffer, .receive = buffer, .count = bytes};
    return start(comm, MCALOAD_COLL_BCAST, &call, error);
}

mcaload_status mcaload_coll_reduce(mcaload_coll_comm *comm, const void *send, void *receive,
                                   size_t count, mcaload_coll_type type, mcaload_coll_op op,
                                   int root, mcaload_error *error)
{
    mcaload_coll_call call = {.root = root, .send = send, .count = count, .type = type, .op = op};
    if (comm && comm->transport.rank == root)
        call.receive = receive;
    return start(comm, MCALOAD_COLL_REDUCE, &call, error);
}

mcaload_status mcaload_coll_allreduce(mcaload_coll_comm *comm, const void *send, void *receive,
                                      size_t count, mcaload_coll_type type, mcaload_coll_op op,
                                      mcaload_error *error)
{
    mcaload_coll_call call = {
        .send = send, .receive = receive, .count = count, .type = type, .op = op};
    return start(comm, MCALOAD_COLL_ALLREDUCE, &call, error);
}

mcaload_status mcaload_coll_allgather(mcaload_coll_comm *comm, const void *send, void *receive,
                                      size_t bytes, mcaload_error *error)
{
    mcaload_coll_call call = {.send = send, .receive = receive, .count = bytes};
    return start(comm, MCALOAD_COLL_ALLGATHER, &call, error);
}

mcaload_status mcaload_coll_alltoall(mcaload_coll_comm *comm, const void *send, void *receive,
                                     size_t bytes, mcaload_error *error)
{
    mcaload_coll_call call = {.send = send, .receive = receive, .count = bytes};
    return start(comm, MCALOAD_COLL_ALLTOALL, &call, error);
}

mcaload_status mcaload_coll_gather(mcaload_coll_comm *comm, const void *send, void *receive,
                                   size_t bytes, int root, mcaload_error *error)
{
    mcaload_coll_call call = {.root = root, .send = send, .count = bytes};
    call.receive = comm && comm->transport.rank == root ? receive : NULL;
    return start(comm, MCALOAD_COLL_GATHER, &call, error);
}

mcaload_status mcaload_coll_scatter(mcaload_coll_comm *comm, const void *send, void *receive,
                                    size_t bytes, int root, mcaload_error *error)
{
    mcaload_coll_call call = {.root = root, .receive = receive, .count = bytes};
    call.send = comm && comm->transport.rank == root ? send : NULL;
    return start(comm, MCALOAD_COLL_SCATTER, &call, error);
}
