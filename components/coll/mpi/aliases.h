/* Asks the library about a reduce or gather whose root passes one buffer twice. MPI forbids that,
 * and only the root can know; but a library that does not check its arguments takes it as in place.
 */
#ifndef COLL_MPI_ALIASES_H
#define COLL_MPI_ALIASES_H

#include <mpi.h>

#include <mcaload/coll.h>

/* Local, inside MPI_Init and MPI_Finalize. The second accepts not having started. */
void aliases_start(void);
void aliases_stop(void);

/* Local; any thread. It calls no error handler. */
bool aliases_are_refused(mcaload_coll_function function);

#endif
