/* Takes a call with valid arguments down a communicator's stack. */
#ifndef COLL_DISPATCH_H
#define COLL_DISPATCH_H

#include "base/comm.h"

mcaload_status dispatch(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                        mcaload_error *error);

/* For a call that has a check. Unless the module compares the ranks' calls itself, they are first
 * compared over the transport. */
mcaload_status dispatch_checked(mcaload_coll_comm *comm, const mcaload_coll_call *call,
                                mcaload_error *error);

#endif
