/* The guard against a program that uses another MPI library than the layer. */
#ifndef COLL_MPI_GUARD_H
#define COLL_MPI_GUARD_H

#include "mpi/files.h"

/* Logs the reason, and gives false, if the program's library has other handles than the layer's,
 * or if the layer's library would take its calls. Then not even passing a call on is safe. */
bool guard_passes(void);

/* The path of the MPI library that gets the layer's calls. */
const char *guard_library(void);

/* The definition of `name` in the library that the layer is linked with, or NULL. */
any_function *guard_linked_function(const char *name);

#endif
