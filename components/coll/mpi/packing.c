#include "mpi/packing.h"

#include <limits.h>
#include <stdlib.h>

/* The block of `rank`, computed in integers, since the address may be MPI_BOTTOM. */
static typed_buffer nth_buffer(const typed_buffer *first, int rank)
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

static int pack_buffer(const typed_buffer *buffer, void *packed, MPI_Comm comm)
{
    typed_buffer from;
    int position = 0, code = anchor(buffer, &from);
    if (code == MPI_SUCCESS)
        code = PMPI_Pack(from.address, (int)from.count, from.datatype, packed, (int)from.bytes,
                         &position, comm);
    release_anchored(buffer, &from);
    return code;
}

static int unpack_buffer(const typed_buffer *buffer, const void *packed, MPI_Comm comm)
{
    typed_buffer to;
    int position = 0, code = anchor(buffer, &to);
    if (code == MPI_SUCCESS)
        code = PMPI_Unpack(packed, (int)to.bytes, &position, to.address, (int)to.count, to.datatype,
                           comm);
    release_anchored(buffer, &to);
    return code;
}

bool stage_blocks(block_array *array, size_t most_packed)
{
    const size_t blocks = (size_t)array->blocks, each = array->first.bytes;
    if (array->first.dense)
        array->bytes = each <= INT_MAX ? array->first.address : NULL;
    else
        array->bytes = each <= most_packed / blocks ? malloc(blocks * each) : NULL;
    return array->bytes != NULL;
}

void unstage_blocks(const block_array *array)
{
    if (!array->first.dense)
        free(array->bytes);
}

int pack_blocks(const block_array *array, int from, int count, MPI_Comm carrier)
{
    int code = MPI_SUCCESS;
    for (int i = from; !array->first.dense && code == MPI_SUCCESS && i < from + count; i++) {
        const typed_buffer block = nth_buffer(&array->first, i);
        code = pack_buffer(&block, array->bytes + (size_t)i * block.bytes, carrier);
    }
    return code;
}

int unpack_blocks(const block_array *array, MPI_Comm carrier)
{
    int code = MPI_SUCCESS;
    for (int i = 0; !array->first.dense && code == MPI_SUCCESS && i < array->blocks; i++) {
        const typed_buffer block = nth_buffer(&array->first, i);
        code = unpack_buffer(&block, array->bytes + (size_t)i * block.bytes, carrier);
    }
    return code;
}
