/* MPI's datatypes and operations, in the framework's terms. */
#ifndef COLL_MPI_DATATYPES_H
#define COLL_MPI_DATATYPES_H

#include <mpi.h>

#include <mcaload/coll.h>

typedef enum number_kind {
    KIND_NONE,
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_FORTRAN_INTEGER, /* and the integers of all languages, such as MPI_AINT */
    KIND_REAL,
    KIND_COMPLEX,
    KIND_BOOL,
    KIND_LOGICAL,
    KIND_BYTE
} number_kind;

/* An application's buffer, and its content as consecutive bytes. */
typedef struct typed_buffer {
    void *address;
    MPI_Count count;
    MPI_Datatype datatype;
    size_t bytes;
    bool dense;       /* the buffer is those bytes already */
    number_kind kind; /* of a predefined type */
} typed_buffer;

/* After MPI_Init, and before the functions below. A `carrier` returns its errors. */
void datatypes_start(MPI_Comm carrier);

/* False for invalid arguments, such as an uncommitted type. It calls no error handler. With
 * MPI_COMM_NULL for `carrier`, it takes an uncommitted type that is dense. */
bool describe_buffer(const void *address, MPI_Count count, MPI_Datatype datatype, MPI_Comm carrier,
                     typed_buffer *buffer);

/* False for an operation that the framework lacks. */
bool translate_op(MPI_Op mpi_op, mcaload_coll_op *op);

/* Sets the `type` and `count` of a reduction that has its `op`. False if MPI does not allow
 * the two together, or the framework has no arithmetic for them. It may change `op` for its equal.
 */
bool translate_elements(const typed_buffer *buffer, mcaload_coll_call *call);

#endif
