/* Which coll communicator stands behind each MPI communicator. */
#ifndef COLL_MPI_REGISTRY_H
#define COLL_MPI_REGISTRY_H

#include <mpi.h>

#include <mcaload/coll.h>

typedef struct binding {
    mcaload_coll_comm *coll; /* NULL if making it failed, which it does on all ranks or on none */
    mcaload_coll_transport *transport;
    struct binding *previous, *next;
} binding;

/* NULL means that the MPI library serves this communicator. The first call for a communicator is
 * collective; it logs what goes wrong. */
const binding *binding_of(MPI_Comm comm);

/* After PMPI_Finalize: frees what the application did not, and unloads the components. */
void close_registry(void);

#endif
