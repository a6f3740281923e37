/* What makes the layer stand aside for a whole job. One rank's obstacle is enough, and that rank
 * logs a warning. */
#ifndef COLL_MPI_OBSTACLES_H
#define COLL_MPI_OBSTACLES_H

#include "mpi/channel.h"

/* Collective over MPI_COMM_WORLD: whether any rank had a session before MPI_Init. Such a rank does
 * not wait here, since the others may need it in the session's collectives before they come. */
bool obstacles_find_session(bool has_session);

/* Before MPI_Finalize: completes what such a rank has left pending. */
void obstacles_finish(void);

/* Collective over the carrier: whether there is any other obstacle. */
bool obstacles_find(const carrier *job, bool buffers_are_in_host_memory);

#endif
