#include "ucc/calls.h"

#include "common/team.h"

#include <limits.h>
#include <sched.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    TURNS_PER_YIELD = 64
};

static const struct translation {
    ucc_coll_type_t type;
    bool sends_per_rank, receives_per_rank; /* UCC counts whole buffers, not blocks */
} translations[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = {UCC_COLL_TYPE_BARRIER, false, false},
    [MCALOAD_COLL_BCAST] = {UCC_COLL_TYPE_BCAST, false, false},
    [MCALOAD_COLL_REDUCE] = {UCC_COLL_TYPE_REDUCE, false, false},
    [MCALOAD_COLL_ALLREDUCE] = {UCC_COLL_TYPE_ALLREDUCE, false, false},
    [MCALOAD_COLL_ALLGATHER] = {UCC_COLL_TYPE_ALLGATHER, false, true},
    [MCALOAD_COLL_ALLTOALL] = {UCC_COLL_TYPE_ALLTOALL, true, true},
    [MCALOAD_COLL_GATHER] = {UCC_COLL_TYPE_GATHER, false, true}, /* UCC 1.8 has no scatter */
};

static const ucc_datatype_t types[] = {
    [MCALOAD_COLL_INT8] = UCC_DT_INT8,     [MCALOAD_COLL_INT16] = UCC_DT_INT16,
    [MCALOAD_COLL_INT32] = UCC_DT_INT32,   [MCALOAD_COLL_INT64] = UCC_DT_INT64,
    [MCALOAD_COLL_UINT8] = UCC_DT_UINT8,   [MCALOAD_COLL_UINT16] = UCC_DT_UINT16,
    [MCALOAD_COLL_UINT32] = UCC_DT_UINT32, [MCALOAD_COLL_UINT64] = UCC_DT_UINT64,
    [MCALOAD_COLL_FLOAT] = UCC_DT_FLOAT32, [MCALOAD_COLL_DOUBLE] = UCC_DT_FLOAT64,
};

static const ucc_reduction_op_t ops[] = {
    [MCALOAD_COLL_SUM] = UCC_OP_SUM,   [MCALOAD_COLL_PRODUCT] = UCC_OP_PROD,
    [MCALOAD_COLL_MIN] = UCC_OP_MIN,   [MCALOAD_COLL_MAX] = UCC_OP_MAX,
    [MCALOAD_COLL_LAND] = UCC_OP_LAND, [MCALOAD_COLL_LOR] = UCC_OP_LOR,
    [MCALOAD_COLL_LXOR] = UCC_OP_LXOR, [MCALOAD_COLL_BAND] = UCC_OP_BAND,
    [MCALOAD_COLL_BOR] = UCC_OP_BOR,   [MCALOAD_COLL_BXOR] = UCC_OP_BXOR,
};

unsigned calls_functions(void)
{
    unsigned functions = 0;
    for (int function = 0; function < FUNCTION_COUNT; function++)
        functions |= translations[function].type ? MCALOAD_COLL_BIT(function) : 0;
    return functions;
}

void calls_wait(const ucc_caller *caller, uint64_t turn)
{
    ucc_context_progress(caller->context);
    if (turn % TURNS_PER_YIELD)
        return;
    if (caller->transport->progress)
        caller->transport->progress(caller->transport->data);
    sched_yield();
}

static bool is_floating(const mcaload_coll_call *call)
{
    return call->combine && (call->type == MCALOAD_COLL_FLOAT || call->type == MCALOAD_COLL_DOUBLE);
}

static size_t blocks(const ucc_caller *caller, bool per_rank)
{
    return per_rank ? (size_t)caller->transport->ranks : 1;
}

/* It rests only on what is the same on all ranks. */
static const char *objection_to(const ucc_caller *caller, const mcaload_coll_call *call)
{
    if (call->combine && ((size_t)call->type >= COUNT(types) || (size_t)call->op >= COUNT(ops)))
        return "the type or the operation is newer than this component";
    if (is_floating(call) && (call->op == MCALOAD_COLL_MIN || call->op == MCALOAD_COLL_MAX))
        return "UCC's minimum and maximum can lose a NaN";
    if (call->function == MCALOAD_COLL_ALLTOALL && call->send == call->receive)
        return "UCC has no alltoall in place";
    if (bytes_of(call) > INT_MAX / blocks(caller, translations[call->function].receives_per_rank))
        return "the buffer has 2 GiB or more";
    return NULL;
}

static ucc_coll_args_t translate(const ucc_caller *caller, const mcaload_coll_call *call)
{
    const struct translation *row = &translations[call->function];
    const size_t sent = blocks(caller, row->sends_per_rank);
    const size_t received = blocks(caller, row->receives_per_rank);
    const size_t own_place = received > sent ? (size_t)caller->transport->rank * call->count : 0;
    const bool in_place = call->function != MCALOAD_COLL_BCAST && call->receive &&
                          call->send == (const char *)call->receive + own_place;
    const ucc_datatype_t type = call->combine ? types[call->type] : UCC_DT_UINT8;
    return (ucc_coll_args_t){
        .mask = UCC_COLL_ARGS_FIELD_FLAGS,
        .flags = in_place ? UCC_COLL_ARGS_FLAG_IN_PLACE : 0,
        .coll_type = row->type,
        .src.info = {(void *)(uintptr_t)call->send, sent * call->count, type, UCC_MEMORY_TYPE_HOST},
        .dst.info = {call->receive, received * call->count, type, UCC_MEMORY_TYPE_HOST},
        .op = call->combine ? ops[call->op] : UCC_OP_SUM,
        .root = (uint64_t)call->root};
}

mcaload_result calls_run(const ucc_caller *caller, const mcaload_coll_call *call,
                         mcaload_reason *reason)
{
    const char *objection = objection_to(caller, call);
    if (objection)
        return mcaload_decline(reason, "%s", objection);
    ucc_coll_args_t arguments = translate(caller, call);
    ucc_coll_req_h request;
    ucc_status_t status = ucc_collective_init(&arguments, &request, caller->team);
    if (status == UCC_ERR_NOT_SUPPORTED || status == UCC_ERR_NOT_IMPLEMENTED)
        return mcaload_decline(reason, "UCC has no algorithm for it");
    if (status == UCC_OK) {
        status = ucc_collective_post(request);
        for (uint64_t turn = 1; status >= 0 && (status = ucc_collective_test(request)) > 0; turn++)
            calls_wait(caller, turn);
        ucc_collective_finalize(request);
    }
    if (status != UCC_OK)
        return mcaload_fail(reason, "UCC says: %s", ucc_status_string(status));
    return MCALOAD_ACCEPT;
}
