/* The MPI functions that the layer takes over. Parameters have the names that the standard gives.
 */
#include "mpi/registry.h"
#include "mpi/serve.h"

MCALOAD_API_ int MPI_Barrier(MPI_Comm comm)
{
    const int code = serve_barrier(comm);
    return code == FALL_THROUGH ? PMPI_Barrier(comm) : code;
}

/* MPI 4 has each of these a second time with large counts, and ranks may mix the two. */
#define DATA_COLLECTIVES(suffix, count_type)                                                       \
    MCALOAD_API_ int MPI_Bcast##suffix(void *buffer, count_type count, MPI_Datatype datatype,      \
                                       int root, MPI_Comm comm)                                    \
    {                                                                                              \
        const int code = serve_bcast(buffer, count, datatype, root, comm);                         \
        if (code != FALL_THROUGH)                                                                  \
            return code;                                                                           \
        return PMPI_Bcast##suffix(buffer, count, datatype, root, comm);                            \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int MPI_Reduce##suffix(const void *sendbuf, void *recvbuf, count_type count,      \
                                        MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm) \
    {                                                                                              \
        const int code = serve_reduce(sendbuf, recvbuf, count, datatype, op, root, comm);          \
        if (code != FALL_THROUGH)                                                                  \
            return code;                                                                           \
        return PMPI_Reduce##suffix(sendbuf, recvbuf, count, datatype, op, root, comm);             \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int MPI_Allreduce##suffix(const void *sendbuf, void *recvbuf, count_type count,   \
                                           MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)        \
    {                                                                                              \
        const int code = serve_allreduce(sendbuf, recvbuf, count, datatype, op, comm);             \
        if (code != FALL_THROUGH)                                                                  \
            return code;                                                                           \
        return PMPI_Allreduce##suffix(sendbuf, recvbuf, count, datatype, op, comm);                \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int MPI_Allgather##suffix(                                                        \
        const void *sendbuf, count_type sendcount, MPI_Datatype sendtype, void *recvbuf,           \
        count_type recvcount, MPI_Datatype recvtype, MPI_Comm comm)                                \
    {                                                                                              \
        const int code =                                                                           \
            serve_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);     \
        if (code != FALL_THROUGH)                                                                  \
            return code;                                                                           \
        return PMPI_Allgather##suffix(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype,  \
                                      comm);                                                       \
    }

DATA_COLLECTIVES(, int)
#if MPI_VERSION >= 4
DATA_COLLECTIVES(_c, MPI_Count)
#endif

/* The library goes first: it runs the callbacks of MPI_COMM_SELF's attributes, in which an
 * application may still call collectives. */
MCALOAD_API_ int MPI_Finalize(void)
{
    const int code = PMPI_Finalize();
    if (code == MPI_SUCCESS)
        close_registry();
    return code;
}
