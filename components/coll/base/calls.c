/* The five collectives: check the arguments, then go down the stack. */
#include "base/combine.h"
#include "base/comm.h"
#include "base/message.h"

static mcaload_status dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                               mcaload_error *error)
{
    const char *function = function_names[call->function];
    const layer *last = NULL;
    mcaload_reason reason;
    for (layer *at = comm->top; at; at = at->beneath) {
        if (!(at->serves & MCALOAD_COLL_BIT(call->function)))
            continue;
        *reason.text = '\0';
        const mcaload_result result = at->module->run(at->module, call, &reason);
        if (result == MCALOAD_ACCEPT) {
            at->calls[call->function]++;
            return MCALOAD_OK;
        }
        reason.text[sizeof reason.text - 1] = '\0';
        if (result != MCALOAD_DECLINE) {
            comm->broken = true;
            return FAILURE(error, MCALOAD_ERR_COMPONENT, "%s failed in component %s: %s", function,
                           at->name, reason.text);
        }
        last = at;
    }
    if (last)
        return FAILURE(error, MCALOAD_ERR_NONE,
                       "component %s declined this %s (%s) and none is beneath it; allow basic",
                       last->name, function, reason.text);
    return FAILURE(error, MCALOAD_ERR_NONE, "no selected component offers %s; allow basic",
                   function);
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes;
}

static const char *fault_in_buffers(const mcaload_coll_comm *comm, const mcaload_coll_call *call)
{
    const bool gathers = call->function == MCALOAD_COLL_ALLGATHER;
    const size_t blocks = gathers ? (size_t)comm->transport.ranks : 1;
    size_t total;
    if (__builtin_mul_overflow(call->count, call->width * blocks, &total) || total > PTRDIFF_MAX)
        return "the count is larger than any buffer can be";
    const bool receives =
        call->function != MCALOAD_COLL_REDUCE || call->root == comm->transport.rank;
    if (!call->send || (receives && !call->receive))
        return "a buffer is NULL";
    const size_t own_block = gathers ? (size_t)comm->transport.rank * call->count : 0;
    const bool in_place = (uintptr_t)call->send == (uintptr_t)call->receive + own_block;
    if (receives && !in_place && overlap(call->send, bytes_of(call), call->receive, total))
        return "the buffers overlap, but not as they would in place";
    return NULL;
}

static mcaload_status start(mcaload_coll_comm *comm, mcaload_coll_function function,
                            mcaload_coll_call *call, mcaload_error *error)
{
    const char *name = function_names[function];
    call->size = sizeof *call;
    call->function = function;
    call->width = 1;
    if (!comm || comm->broken)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: the communicator %s", name,
                       comm ? "has failed before and can only be freed" : "is NULL");
    if (function == MCALOAD_COLL_BARRIER)
        return dispatch(comm, call, error);
    if (call->root < 0 || call->root >= comm->transport.ranks)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: the root is %d, but ranks go from 0 to %d",
                       name, call->root, comm->transport.ranks - 1);
    const bool reduces = function == MCALOAD_COLL_REDUCE || function == MCALOAD_COLL_ALLREDUCE;
    if (reduces && !choose_arithmetic(call))
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: type %d or operation %d is unknown", name,
                       (int)call->type, (int)call->op);
    if (!call->count)
        return MCALOAD_OK;
    const char *fault = fault_in_buffers(comm, call);
    if (fault)
        return FAILURE(error, MCALOAD_ERR_USAGE, "%s: %s", name, fault);
    return dispatch(comm, call, error);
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
