/* Which binding each MPI communicator has, from MPI_Init to MPI_Finalize. */
#ifndef COLL_MPI_REGISTRY_H
#define COLL_MPI_REGISTRY_H

#include "mpi/binding.h"

/* Collective over MPI_COMM_WORLD, after the library's MPI_Init. Only the first call counts. */
void registry_start(void);

/* NULL means that the MPI library serves this communicator. The first call for a communicator is
 * collective. */
const binding *registry_find(MPI_Comm comm);

/* Leaves a communicator that was just made from a session's group, and its copies, to the library.
 * Their first collective then needs no word with ranks that may be past MPI_Finalize. */
void registry_note_session_comm(MPI_Comm comm);

/* Frees `*comm` with `free_comm`, and then its binding. Gives what `free_comm` gave. */
int registry_free_comm(MPI_Comm *comm, int (*free_comm)(MPI_Comm *));

/* After the library's MPI_Finalize. */
void registry_close(void);

#endif
