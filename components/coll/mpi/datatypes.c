#include "mpi/datatypes.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct named_type {
    MPI_Datatype datatype;
    number_kind kind;
    int size; /* the library's word, since Fortran's depend on how it was built; 0 if it has none */
} named_type;

/* Predefined types with no gaps, the commonest first. */
static named_type named_types[] = {
    {MPI_DOUBLE, KIND_REAL, 0},
    {MPI_INT, KIND_SIGNED, 0},
    {MPI_BYTE, KIND_BYTE, 0},
    {MPI_DOUBLE_PRECISION, KIND_REAL, 0},
    {MPI_INTEGER, KIND_FORTRAN_INTEGER, 0},
    {MPI_FLOAT, KIND_REAL, 0},
    {MPI_CHAR, KIND_NONE, 0},
    {MPI_LONG, KIND_SIGNED, 0},
    {MPI_REAL, KIND_REAL, 0},
    {MPI_DOUBLE_COMPLEX, KIND_COMPLEX, 0},
    {MPI_COMPLEX, KIND_COMPLEX, 0},
    {MPI_LOGICAL, KIND_LOGICAL, 0},
    {MPI_C_BOOL, KIND_BOOL, 0},
    {MPI_CXX_BOOL, KIND_BOOL, 0},
    {MPI_LONG_LONG, KIND_SIGNED, 0},
    {MPI_SHORT, KIND_SIGNED, 0},
    {MPI_SIGNED_CHAR, KIND_SIGNED, 0},
    {MPI_UNSIGNED, KIND_UNSIGNED, 0},
    {MPI_UNSIGNED_LONG, KIND_UNSIGNED, 0},
    {MPI_UNSIGNED_LONG_LONG, KIND_UNSIGNED, 0},
    {MPI_UNSIGNED_SHORT, KIND_UNSIGNED, 0},
    {MPI_UNSIGNED_CHAR, KIND_UNSIGNED, 0},
    {MPI_INT8_T, KIND_SIGNED, 0},
    {MPI_INT16_T, KIND_SIGNED, 0},
    {MPI_INT32_T, KIND_SIGNED, 0},
    {MPI_INT64_T, KIND_SIGNED, 0},
    {MPI_UINT8_T, KIND_UNSIGNED, 0},
    {MPI_UINT16_T, KIND_UNSIGNED, 0},
    {MPI_UINT32_T, KIND_UNSIGNED, 0},
    {MPI_UINT64_T, KIND_UNSIGNED, 0},
    {MPI_AINT, KIND_FORTRAN_INTEGER, 0},
    {MPI_OFFSET, KIND_FORTRAN_INTEGER, 0},
    {MPI_COUNT, KIND_FORTRAN_INTEGER, 0},
    {MPI_C_FLOAT_COMPLEX, KIND_COMPLEX, 0},
    {MPI_C_DOUBLE_COMPLEX, KIND_COMPLEX, 0},
    {MPI_CXX_FLOAT_COMPLEX, KIND_COMPLEX, 0},
    {MPI_CXX_DOUBLE_COMPLEX, KIND_COMPLEX, 0},
#ifdef MPI_INTEGER1
    {MPI_INTEGER1, KIND_FORTRAN_INTEGER, 0},
#endif
#ifdef MPI_INTEGER2
    {MPI_INTEGER2, KIND_FORTRAN_INTEGER, 0},
#endif
#ifdef MPI_INTEGER4
    {MPI_INTEGER4, KIND_FORTRAN_INTEGER, 0},
#endif
#ifdef MPI_INTEGER8
    {MPI_INTEGER8, KIND_FORTRAN_INTEGER, 0},
#endif
#ifdef MPI_REAL4
    {MPI_REAL4, KIND_REAL, 0},
#endif
#ifdef MPI_REAL8
    {MPI_REAL8, KIND_REAL, 0},
#endif
#ifdef MPI_COMPLEX8
    {MPI_COMPLEX8, KIND_COMPLEX, 0},
#endif
#ifdef MPI_COMPLEX16
    {MPI_COMPLEX16, KIND_COMPLEX, 0},
#endif
};

static const struct {
    number_kind kind;
    int size;
    mcaload_coll_type type;
} framework_types[] = {
    {KIND_REAL, 8, MCALOAD_COLL_DOUBLE},
    {KIND_SIGNED, 4, MCALOAD_COLL_INT32},
    {KIND_REAL, 4, MCALOAD_COLL_FLOAT},
    {KIND_SIGNED, 8, MCALOAD_COLL_INT64},
    {KIND_COMPLEX, 16, MCALOAD_COLL_DOUBLE_COMPLEX},
    {KIND_COMPLEX, 8, MCALOAD_COLL_FLOAT_COMPLEX},
    {KIND_SIGNED, 1, MCALOAD_COLL_INT8},
    {KIND_SIGNED, 2, MCALOAD_COLL_INT16},
    {KIND_UNSIGNED, 1, MCALOAD_COLL_UINT8},
    {KIND_UNSIGNED, 2, MCALOAD_COLL_UINT16},
    {KIND_UNSIGNED, 4, MCALOAD_COLL_UINT32},
    {KIND_UNSIGNED, 8, MCALOAD_COLL_UINT64},
};

static const MPI_Op ops[] = {
    [MCALOAD_COLL_SUM] = MPI_SUM,   [MCALOAD_COLL_PRODUCT] = MPI_PROD, [MCALOAD_COLL_MIN] = MPI_MIN,
    [MCALOAD_COLL_MAX] = MPI_MAX,   [MCALOAD_COLL_LAND] = MPI_LAND,    [MCALOAD_COLL_LOR] = MPI_LOR,
    [MCALOAD_COLL_LXOR] = MPI_LXOR, [MCALOAD_COLL_BAND] = MPI_BAND,    [MCALOAD_COLL_BOR] = MPI_BOR,
    [MCALOAD_COLL_BXOR] = MPI_BXOR};

/* Sets of operations. */
enum {
    ARITHMETIC = 1 << MCALOAD_COLL_SUM | 1 << MCALOAD_COLL_PRODUCT,
    ORDERING = 1 << MCALOAD_COLL_MIN | 1 << MCALOAD_COLL_MAX,
    LOGICAL = 1 << MCALOAD_COLL_LAND | 1 << MCALOAD_COLL_LOR | 1 << MCALOAD_COLL_LXOR,
    BITWISE = 1 << MCALOAD_COLL_BAND | 1 << MCALOAD_COLL_BOR | 1 << MCALOAD_COLL_BXOR
};

/* What the standard allows. Libraries differ in what else they take, so that is left to them. */
static const struct {
    unsigned ops;
    number_kind held_as; /* in `framework_types` */
} kinds[] = {
    [KIND_SIGNED] = {ARITHMETIC | ORDERING | LOGICAL | BITWISE, KIND_SIGNED},
    [KIND_UNSIGNED] = {ARITHMETIC | ORDERING | LOGICAL | BITWISE, KIND_UNSIGNED},
    [KIND_FORTRAN_INTEGER] = {ARITHMETIC | ORDERING | BITWISE, KIND_SIGNED},
    [KIND_REAL] = {ARITHMETIC | ORDERING, KIND_REAL},
    [KIND_COMPLEX] = {ARITHMETIC, KIND_COMPLEX},
    [KIND_BOOL] = {LOGICAL, KIND_UNSIGNED},
    [KIND_LOGICAL] = {LOGICAL, KIND_SIGNED},
    [KIND_BYTE] = {BITWISE, KIND_UNSIGNED},
};

/* A send to nobody makes the library check a buffer's description, and a carrier returns errors. */
static bool library_accepts(const void *address, MPI_Count count, MPI_Datatype datatype,
                            MPI_Comm carrier)
{
    return PMPI_Send(address, count > 0, datatype, MPI_PROC_NULL, 0, carrier) == MPI_SUCCESS;
}

void datatypes_start(MPI_Comm carrier)
{
    for (named_type *row = named_types; row < named_types + COUNT(named_types); row++)
        if (row->datatype != MPI_DATATYPE_NULL && library_accepts(row, 1, row->datatype, carrier))
            PMPI_Type_size(row->datatype, &row->size);
}

static const named_type *find_named(MPI_Datatype datatype)
{
    for (const named_type *row = named_types; row < named_types + COUNT(named_types); row++)
        if (row->datatype == datatype && row->size > 0)
            return row;
    return NULL;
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

/* Of the predefined types that Fortran selects by precision and range. */
static number_kind kind_made_by(int combiner)
{
    return combiner == MPI_COMBINER_F90_INTEGER   ? KIND_FORTRAN_INTEGER
           : combiner == MPI_COMBINER_F90_REAL    ? KIND_REAL
           : combiner == MPI_COMBINER_F90_COMPLEX ? KIND_COMPLEX
                                                  : KIND_NONE;
}

static bool is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || kind_made_by(combiner) != KIND_NONE;
}

/* A type with no gaps may still permute its elements, so only plain repetition counts. */
static bool is_dense(MPI_Datatype datatype, int combiner)
{
    if (is_predefined(combiner)) {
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
    if (!is_predefined(made_by))
        PMPI_Type_free(&inner);
    return dense;
}

bool describe_buffer(const void *address, MPI_Count count, MPI_Datatype datatype, MPI_Comm carrier,
                     typed_buffer *buffer)
{
    if (count < 0 || datatype == MPI_DATATYPE_NULL || address == MPI_IN_PLACE)
        return false;
    *buffer = (typed_buffer){(void *)(uintptr_t)address, count, datatype, 0, true, KIND_NONE};
    if (!count)
        return true;
    const named_type *named = find_named(datatype);
    MPI_Count size = named ? named->size : 0;
    if (named) {
        buffer->kind = named->kind;
    } else {
        if ((carrier != MPI_COMM_NULL && !library_accepts(address, count, datatype, carrier)) ||
            PMPI_Type_size_x(datatype, &size) != MPI_SUCCESS)
            return false;
        const int combiner = combiner_of(datatype);
        buffer->kind = kind_made_by(combiner);
        buffer->dense = is_dense(datatype, combiner);
        if (carrier == MPI_COMM_NULL && !buffer->dense)
            return false;
    }
    if (size < 0 || __builtin_mul_overflow(count, size, &buffer->bytes))
        buffer->bytes = SIZE_MAX;
    return !(buffer->dense && buffer->bytes && !address);
}

bool translate_op(MPI_Op mpi_op, mcaload_coll_op *op)
{
    size_t index = 0;
    while (index < COUNT(ops) && ops[index] != mpi_op)
        index++;
    *op = (mcaload_coll_op)index;
    return index < COUNT(ops);
}

bool translate_elements(const typed_buffer *buffer, mcaload_coll_call *call)
{
    if (!(kinds[buffer->kind].ops & 1U << call->op))
        return false;
    size_t row = 0;
    while (row < COUNT(framework_types) &&
           (framework_types[row].kind != kinds[buffer->kind].held_as ||
            (size_t)buffer->count * (size_t)framework_types[row].size != buffer->bytes))
        row++;
    if (row == COUNT(framework_types))
        return false;
    call->type = framework_types[row].type;
    call->count = (size_t)buffer->count;
    /* Fortran's truth is 1 or -1, by compiler, and the bitwise operations keep either. */
    if (buffer->kind == KIND_LOGICAL)
        call->op += MCALOAD_COLL_BAND - MCALOAD_COLL_LAND;
    if (buffer->kind != KIND_COMPLEX || call->op != MCALOAD_COLL_SUM)
        return true;
    /* As a sum of reals, which every component knows. */
    call->type =
        call->type == MCALOAD_COLL_FLOAT_COMPLEX ? MCALOAD_COLL_FLOAT : MCALOAD_COLL_DOUBLE;
    call->count *= 2;
    return true;
}
