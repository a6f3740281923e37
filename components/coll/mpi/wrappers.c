/* The collectives that the layer takes over. Parameters have the names that the standard gives. */
#include "mpi/hidden.h"
#include "mpi/serve.h"

#include <mcaload/coll.h>

/* Defines a collective under both its names. */
#define COLLECTIVE(name, serve, parameters, arguments)                                             \
    static int take_##name parameters                                                              \
    {                                                                                              \
        const int code = serve arguments;                                                          \
        return code == FALL_THROUGH ? HIDDEN(PMPI_##name) arguments : code;                        \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int PMPI_##name parameters                                                        \
    {                                                                                              \
        return take_##name arguments;                                                              \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int MPI_##name parameters                                                         \
    {                                                                                              \
        return hidden_goes_first(HIDDEN_MPI_##name) ? HIDDEN(MPI_##name) arguments                 \
                                                    : take_##name arguments;                       \
    }

#define BLOCK_COLLECTIVE(name, serve, count_type)                                                  \
    COLLECTIVE(name, serve,                                                                        \
               (const void *sendbuf, count_type sendcount, MPI_Datatype sendtype, void *recvbuf,   \
                count_type recvcount, MPI_Datatype recvtype, MPI_Comm comm),                       \
               (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm))

#define ROOTED_BLOCK_COLLECTIVE(name, serve, count_type)                                           \
    COLLECTIVE(name, serve,                                                                        \
               (const void *sendbuf, count_type sendcount, MPI_Datatype sendtype, void *recvbuf,   \
                count_type recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm),             \
               (sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm))

#define DATA_COLLECTIVES(suffix, count_type)                                                       \
    COLLECTIVE(Bcast##suffix, serve_bcast,                                                         \
               (void *buffer, count_type count, MPI_Datatype datatype, int root, MPI_Comm comm),   \
               (buffer, count, datatype, root, comm))                                              \
    COLLECTIVE(Reduce##suffix, serve_reduce,                                                       \
               (const void *sendbuf, void *recvbuf, count_type count, MPI_Datatype datatype,       \
                MPI_Op op, int root, MPI_Comm comm),                                               \
               (sendbuf, recvbuf, count, datatype, op, root, comm))                                \
    COLLECTIVE(Allreduce##suffix, serve_allreduce,                                                 \
               (const void *sendbuf, void *recvbuf, count_type count, MPI_Datatype datatype,       \
                MPI_Op op, MPI_Comm comm),                                                         \
               (sendbuf, recvbuf, count, datatype, op, comm))                                      \
    BLOCK_COLLECTIVE(Allgather##suffix, serve_allgather, count_type)                               \
    BLOCK_COLLECTIVE(Alltoall##suffix, serve_alltoall, count_type)                                 \
    ROOTED_BLOCK_COLLECTIVE(Gather##suffix, serve_gather, count_type)                              \
    ROOTED_BLOCK_COLLECTIVE(Scatter##suffix, serve_scatter, count_type)

COLLECTIVE(Barrier, serve_barrier, (MPI_Comm comm), (comm))
DATA_COLLECTIVES(, int)
#if MPI_VERSION >= 4
DATA_COLLECTIVES(_c, MPI_Count)
#endif
