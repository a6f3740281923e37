/* MPI's datatypes and operations, in the framework's terms. */
#ifndef COLL_MPI_DATATYPES_H
#define COLL_MPI_DATATYPES_H

#include <mpi.h>

#include <mcaload/coll.h>

/* False for a pair that the framework has no arithmetic for. MPI requires all ranks to pass the
 * same pair, so they answer alike. */
bool translate_reduction(MPI_Datatype datatype, MPI_Op mpi_op, mcaload_coll_type *type,
                         mcaload_coll_op *op);

/* An application's buffer, and its content as consecutive bytes. */
typedef struct typed_buffer {
    void *address;
    MPI_Count count;
    MPI_Datatype datatype;
    size_t bytes;
    bool dense; /* the buffer is those bytes already */
} typed_buffer;

/* False for invalid arguments, and for more bytes than MPI can pack. That depends only on the type
 * signature, so ranks answer alike whichever datatypes they describe it with. */
bool describe_buffer(void *address, MPI_Count count, MPI_Datatype datatype, typed_buffer *buffer);

/* The block of `rank`, in an array of buffers like `first`. */
typed_buffer nth_buffer(const typed_buffer *first, int rank);

/* Each returns an MPI error code. */
int pack_buffer(const typed_buffer *buffer, void *packed, MPI_Comm comm);
int unpack_buffer(const typed_buffer *buffer, const void *packed, MPI_Comm comm);

#endif
