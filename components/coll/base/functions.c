#include "base/functions.h"

const function_row function_table[FUNCTION_COUNT] = {
    [MCALOAD_COLL_BARRIER] = {"barrier", SHAPE_ABSENT, SHAPE_ABSENT, false, false},
    [MCALOAD_COLL_BCAST] = {"bcast", SHAPE_ONE, SHAPE_ONE, false, true},
    [MCALOAD_COLL_REDUCE] = {"reduce", SHAPE_ONE, SHAPE_ONE_AT_ROOT, true, true},
    [MCALOAD_COLL_ALLREDUCE] = {"allreduce", SHAPE_ONE, SHAPE_ONE, true, false},
    [MCALOAD_COLL_ALLGATHER] = {"allgather", SHAPE_ONE, SHAPE_ONE_PER_RANK, false, false},
    [MCALOAD_COLL_ALLTOALL] = {"alltoall", SHAPE_ONE_PER_RANK, SHAPE_ONE_PER_RANK, false, false},
    [MCALOAD_COLL_GATHER] = {"gather", SHAPE_ONE, SHAPE_ONE_PER_RANK_AT_ROOT, false, true},
    [MCALOAD_COLL_SCATTER] = {"scatter", SHAPE_ONE_PER_RANK_AT_ROOT, SHAPE_ONE, false, true},
};

const char *mcaload_coll_function_name(mcaload_coll_function function)
{
    return (unsigned)function < FUNCTION_COUNT ? function_table[function].name : NULL;
}
