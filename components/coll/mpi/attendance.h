/* Finds out whether every rank of MPI_COMM_WORLD has the layer, and has reached MPI_Init.
 *
 * A rank without the layer would take any message of ours for the program's. So the ranks speak
 * through the launcher's name service, and give up on one that does not answer in time. */
#ifndef COLL_MPI_ATTENDANCE_H
#define COLL_MPI_ATTENDANCE_H

#include <mcaload/mcaload.h>

/* Inside MPI_Init. All ranks that call it get the same answer, which is true if there is no way to
 * ask. With false, `reason` is set on a rank that should report it, and else empty. */
bool attendance_is_full(mcaload_error *reason);

#endif
