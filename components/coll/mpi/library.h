/* What the layer asks about the MPI library beneath it. */
#ifndef COLL_MPI_LIBRARY_H
#define COLL_MPI_LIBRARY_H

#include <stdbool.h>

typedef void any_function(void);

/* The definition of `name` that the layer's hides: the library's, or a profiler's. It is looked
 * up once and kept in `known`, since the lookup waits for any thread that is inside dlopen. */
any_function *library_next(const char *name, any_function *_Atomic *known);

/* Logs the reason, and gives false, if the program's library has other handles than the one that
 * the layer was built for. Then not even passing a call on is safe. */
bool library_matches(void);

/* After MPI_Init: the function or variable which says that a buffer may be in a GPU's memory, or
 * NULL if none does. */
const char *library_gpu_evidence(void);

#endif
