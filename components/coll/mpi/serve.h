/* MPI's collectives on a coll communicator.
 *
 * Each returns an MPI error code, having called the communicator's error handler, or FALL_THROUGH
 * if the MPI library should take the call. A rank falls through by itself only with arguments that
 * the library refuses, or for a reason that MPI requires to be the same on all ranks. For any other
 * it abstains, which takes the other ranks to the library too. */
#ifndef COLL_MPI_SERVE_H
#define COLL_MPI_SERVE_H

#include <mpi.h>

enum {
    FALL_THROUGH = -1
};

int serve_barrier(MPI_Comm comm);
int serve_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm);
int serve_reduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm);
int serve_allreduce(const void *send, void *receive, MPI_Count count, MPI_Datatype datatype,
                    MPI_Op op, MPI_Comm comm);
int serve_allgather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                    MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int serve_alltoall(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                   MPI_Count receive_count, MPI_Datatype receive_type, MPI_Comm comm);
int serve_gather(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                 MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);
int serve_scatter(const void *send, MPI_Count send_count, MPI_Datatype send_type, void *receive,
                  MPI_Count receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm);

#endif
