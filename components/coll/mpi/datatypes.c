#include "mpi/datatypes.h"

#include <limits.h>

#define BY_SIZE(prefix, type)                                                                      \
    (sizeof(type) == 1   ? prefix##8                                                               \
     : sizeof(type) == 2 ? prefix##16                                                              \
     : sizeof(type) == 4 ? prefix##32                                                              \
                         : prefix##64)
#define SIGNED(type) BY_SIZE(MCALOAD_COLL_INT, type)
#define UNSIGNED(type) BY_SIZE(MCALOAD_COLL_UINT, type)

/* The commonest first. */
static const struct {
    MPI_Datatype datatype;
    mcaload_coll_type type;
} c_types[] = {
    {MPI_DOUBLE, MCALOAD_COLL_DOUBLE},     {MPI_INT, SIGNED(int)},
    {MPI_FLOAT, MCALOAD_COLL_FLOAT},       {MPI_LONG, SIGNED(long)},
    {MPI_LONG_LONG, SIGNED(long long)},    {MPI_SHORT, SIGNED(short)},
    {MPI_SIGNED_CHAR, MCALOAD_COLL_INT8},  {MPI_UNSIGNED, UNSIGNED(int)},
    {MPI_UNSIGNED_LONG, UNSIGNED(long)},   {MPI_UNSIGNED_LONG_LONG, UNSIGNED(long long)},
    {MPI_UNSIGNED_SHORT, UNSIGNED(short)}, {MPI_UNSIGNED_CHAR, MCALOAD_COLL_UINT8},
    {MPI_INT8_T, MCALOAD_COLL_INT8},       {MPI_INT16_T, MCALOAD_COLL_INT16},
    {MPI_INT32_T, MCALOAD_COLL_INT32},     {MPI_INT64_T, MCALOAD_COLL_INT64},
    {MPI_UINT8_T, MCALOAD_COLL_UINT8},     {MPI_UINT16_T, MCALOAD_COLL_UINT16},
    {MPI_UINT32_T, MCALOAD_COLL_UINT32},   {MPI_UINT64_T, MCALOAD_COLL_UINT64},
    {MPI_AINT, SIGNED(MPI_Aint)},          {MPI_OFFSET, SIGNED(MPI_Offset)},
    {MPI_COUNT, SIGNED(MPI_Count)},
};

static const MPI_Op ops[] = {[MCALOAD_COLL_SUM] = MPI_SUM,
                             [MCALOAD_COLL_PRODUCT] = MPI_PROD,
                             [MCALOAD_COLL_MIN] = MPI_MIN,
                             [MCALOAD_COLL_MAX] = MPI_MAX};

bool translate_reduction(MPI_Datatype datatype, MPI_Op mpi_op, mcaload_coll_type *type,
                         mcaload_coll_op *op)
{
    const size_t op_count = sizeof ops / sizeof *ops, type_count = sizeof c_types / sizeof *c_types;
    size_t op_index = 0, type_index = 0;
    while (op_index < op_count && ops[op_index] != mpi_op)
        op_index++;
    while (type_index < type_count && c_types[type_index].datatype != datatype)
        type_index++;
    if (op_index == op_count || type_index == type_count)
        return false;
    *op = (mcaload_coll_op)op_index;
    *type = c_types[type_index].type;
    return true;
}

static int combiner_of(MPI_Datatype datatype)
{
    int integers, addresses, datatypes, combiner = MPI_UNDEFINED;
#if MPI_VERSION >= 4
    /* The older call is an error on a type that was made with large counts. */
    MPI_Count counts[4];
    PMPI_Type_get_envelope_c(datatype, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    if (counts[2])
        return MPI_UNDEFINED;
#endif
    PMPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &combiner);
    return combiner;
}

/* A type with no gaps may still permute its elements, so only plain repetition counts. */
static bool is_dense(MPI_Datatype datatype, int combiner)
{
    if (combiner == MPI_COMBINER_NAMED) {
        MPI_Count size, lower, extent;
        PMPI_Type_size_x(datatype, &size);
        PMPI_Type_get_extent_x(datatype, &lower, &extent);
        return size == extent;
    }
    int count;
    MPI_Aint no_address;
    MPI_Datatype inner;
    if ((combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP) ||
        PMPI_Type_get_contents(datatype, combiner == MPI_COMBINER_CONTIGUOUS, 0, 1, &count,
                               &no_address, &inner) != MPI_SUCCESS)
        return false;
    const int made_by = combiner_of(inner);
    const bool dense = is_dense(inner, made_by);
    const bool predefined = made_by == MPI_COMBINER_NAMED || made_by == MPI_COMBINER_F90_REAL ||
                            made_by == MPI_COMBINER_F90_COMPLEX ||
                            made_by == MPI_COMBINER_F90_INTEGER;
    if (!predefined)
        PMPI_Type_free(&inner);
    return dense;
}

bool describe_buffer(void *address, MPI_Count count, MPI_Datatype datatype, typed_buffer *buffer)
{
    MPI_Count size;
    if (count < 0 || datatype == MPI_DATATYPE_NULL || address == MPI_IN_PLACE ||
        PMPI_Type_size_x(datatype, &size) != MPI_SUCCESS || size < 0 ||
        (size && count > INT_MAX / size))
        return false;
    const size_t bytes = (size_t)(count * size);
    *buffer = (typed_buffer){address, count, datatype, bytes,
                             !bytes || is_dense(datatype, combiner_of(datatype))};
    return !(buffer->dense && bytes && !address);
}

/* In integers, since the address may be MPI_BOTTOM. */
typed_buffer nth_buffer(const typed_buffer *first, int rank)
{
    MPI_Count lower, extent;
    PMPI_Type_get_extent_x(first->datatype, &lower, &extent);
    typed_buffer nth = *first;
    nth.address = (void *)((uintptr_t)first->address + (uintptr_t)(rank * first->count * extent));
    return nth;
}

/* MPICH takes MPI_BOTTOM for a null pointer when it packs. This describes the same memory from
 * another base, with a datatype that release_anchored() frees. */
static int anchor(const typed_buffer *buffer, typed_buffer *anchored)
{
    static char base;
    *anchored = *buffer;
    if (buffer->address)
        return MPI_SUCCESS;
    const MPI_Aint back = -(MPI_Aint)&base;
    const int code = PMPI_Type_create_hindexed_block(1, (int)buffer->count, &back, buffer->datatype,
                                                     &anchored->datatype);
    if (code != MPI_SUCCESS)
        return code;
    anchored->address = &base;
    anchored->count = 1;
    return PMPI_Type_commit(&anchored->datatype);
}

static void release_anchored(const typed_buffer *buffer, typed_buffer *anchored)
{
    if (anchored->address != buffer->address)
        PMPI_Type_free(&anchored->datatype);
}

int pack_buffer(const typed_buffer *buffer, void *packed, MPI_Comm comm)
{
    typed_buffer from;
    int position = 0, code = anchor(buffer, &from);
    if (code == MPI_SUCCESS)
        code = PMPI_Pack(from.address, (int)from.count, from.datatype, packed, (int)from.bytes,
                         &position, comm);
    release_anchored(buffer, &from);
    return code;
}

int unpack_buffer(const typed_buffer *buffer, const void *packed, MPI_Comm comm)
{
    typed_buffer to;
    int position = 0, code = anchor(buffer, &to);
    if (code == MPI_SUCCESS)
        code = PMPI_Unpack(packed, (int)to.bytes, &position, to.address, (int)to.count, to.datatype,
                           comm);
    release_anchored(buffer, &to);
    return code;
}
