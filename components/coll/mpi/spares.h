/* The bindings of freed communicators, kept for later ones that have the same ranks. Selecting and
 * enabling modules costs several times what a library takes to make a communicator. */
#ifndef COLL_MPI_SPARES_H
#define COLL_MPI_SPARES_H

#include "mpi/binding.h"

/* All are local, and any thread may call. */

/* Keeps `bound`, and `most` in all. Gives the one that has no room, or NULL. */
binding *spares_keep(binding *bound, int64_t most);

/* Takes out the newest whose ranks are those of `link`, in that order, or of any if that is NULL.
 * Gives NULL if there is none. */
binding *spares_take(const channel *link);

#endif
