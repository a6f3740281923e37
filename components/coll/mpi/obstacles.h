/* What makes the layer stand aside for a whole job. One rank's obstacle is enough, and a rank
 * logs a warning. */
#ifndef COLL_MPI_OBSTACLES_H
#define COLL_MPI_OBSTACLES_H

#include "mpi/channel.h"

/* Before the layer's first message: whether some rank of MPI_COMM_WORLD would not answer it. */
bool obstacles_find_absent_rank(void);

/* Collective over the carrier: whether there is any other obstacle. */
bool obstacles_find(const carrier *job, bool buffers_are_in_host_memory);

#endif
