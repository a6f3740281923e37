/* The definitions that the layer's own hide: the MPI library's, or a profiler's.
 *
 * The layer takes each function under both its names, since Fortran bindings and profilers call the
 * PMPI_ ones, and ranks may make one call under different names. */
#ifndef COLL_MPI_HIDDEN_H
#define COLL_MPI_HIDDEN_H

#include <mpi.h>

#include "mpi/files.h"

/* MPI 4 has these a second time with large counts, and ranks may mix the two. */
#if MPI_VERSION >= 4
#define LARGE_COLLECTIVES(X)                                                                       \
    X(Bcast_c) X(Reduce_c) X(Allreduce_c) X(Allgather_c) X(Alltoall_c) X(Gather_c) X(Scatter_c)
#else
#define LARGE_COLLECTIVES(X)
#endif
#define TAKEN_COLLECTIVES(X)                                                                       \
    X(Barrier)                                                                                     \
    X(Bcast)                                                                                       \
    X(Reduce) X(Allreduce) X(Allgather) X(Alltoall) X(Gather) X(Scatter) LARGE_COLLECTIVES(X)
#define TAKEN_LIFECYCLE(X)                                                                         \
    X(Init)                                                                                        \
    X(Init_thread)                                                                                 \
    X(Finalize) X(Comm_free) X(Comm_disconnect) X(Session_init) X(Comm_create_from_group)

#define BOTH_NAMES(name) HIDDEN_MPI_##name, HIDDEN_PMPI_##name,
typedef enum hidden_name {
    TAKEN_COLLECTIVES(BOTH_NAMES) TAKEN_LIFECYCLE(BOTH_NAMES) HIDDEN_COUNT
} hidden_name;

/* For `HIDDEN(PMPI_Barrier)(comm)`, which is how the layer calls a function that it takes. */
#define HIDDEN(name) ((__typeof__(name) *)hidden_function(HIDDEN_##name))

/* NULL if there is no other definition. */
any_function *hidden_function(hidden_name name);

/* The path of a profiler behind the layer that would take collectives past it, or NULL. */
const char *hidden_bypass(void);

/* Once the layer serves. */
void hidden_start(void);

/* Whether a call of this MPI_ name goes straight on to the hidden definition. So it does while the
 * layer does not serve, and if that is a profiler's, which then calls the layer's PMPI_ name. */
bool hidden_goes_first(hidden_name name);

#endif
