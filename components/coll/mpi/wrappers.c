/* The collectives that the layer takes over. Parameters have the names that the standard gives. */
#include "mpi/serve.h"

#include <mcaload/coll.h>

MCALOAD_API_ int MPI_Barrier(MPI_Comm comm)
{
    const int code = serve_barrier(comm);
    return code == FALL_THROUGH ? PMPI_Barrier(comm) : code;
}

#define BLOCK_COLLECTIVE(name, serve, count_type)                                                  \
    MCALOAD_API_ int MPI_##name(const void *sendbuf, count_type sendcount, MPI_Datatype sendtype,  \
                                void *recvbuf, count_type recvcount, MPI_Datatype recvtype,        \
                                MPI_Comm comm)                                                     \
    {                                                                                              \
        const int code = serve(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);  \
        if (code != FALL_THROUGH)                                                                  \
            return code;                                                                           \
        return PMPI_##name(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);      \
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
    BLOCK_COLLECTIVE(Allgather##suffix, serve_allgather, count_type)                               \
    BLOCK_COLLECTIVE(Alltoall##suffix, serve_alltoall, count_type)

DATA_COLLECTIVES(, int)
#if MPI_VERSION >= 4
DATA_COLLECTIVES(_c, MPI_Count)
#endif
