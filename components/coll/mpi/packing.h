/* An application's buffers as consecutive bytes, which is how the components take them. */
#ifndef COLL_MPI_PACKING_H
#define COLL_MPI_PACKING_H

#include "mpi/datatypes.h"

enum {
    /* Packing would double the memory of a longer message, which the library sends in pieces. */
    MOST_PACKED_BYTES = 4 << 20
};

/* One side of a collective: blocks like `first`, and their consecutive bytes. */
typedef struct block_array {
    typed_buffer first;
    int blocks;
    char *bytes; /* the application's buffer itself, if that is dense */
} block_array;

/* Sets `bytes`. False for blocks of 2 GiB or more, more than `most_packed` to pack, or no memory.
 */
bool stage_blocks(block_array *array, size_t most_packed);

/* Accepts an array whose `bytes` is NULL. */
void unstage_blocks(const block_array *array);

/* Each returns an MPI error code, and does nothing to a dense array. */
int pack_blocks(const block_array *array, int from, int count, MPI_Comm carrier);
int unpack_blocks(const block_array *array, MPI_Comm carrier);

#endif
