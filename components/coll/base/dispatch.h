/* Takes a call with valid arguments down a communicator's stack. */
#ifndef COLL_DISPATCH_H
#define COLL_DISPATCH_H

#include "base/comm.h"

/* Once the stack is built. */
void dispatch_prepare(mcaload_coll_comm *comm);

/* The layer that is asked first for a call of this size, or NULL. */
layer *dispatch_first(const mcaload_coll_comm *comm, mcaload_coll_function function, size_t bytes);

mcaload_status dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                        mcaload_error *error);

/* For a call that has a check. Unless the module compares the ranks' calls itself, they are first
 * compared over the transport. */
mcaload_status dispatch_checked(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                mcaload_error *error);

#endif
