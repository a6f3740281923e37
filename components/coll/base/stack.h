/* A communicator's modules, stacked by priority so that every rank has the same. */
#ifndef COLL_STACK_H
#define COLL_STACK_H

#include "base/comm.h"

/* Collective. On failure the layers made so far stay for the caller to free. */
mcaload_status stack_build(mcaload_coll_comm *comm, mcaload_framework *framework,
                           mcaload_error *error);

bool stack_needs_disable(const mcaload_coll_comm *comm);

/* Collective. */
void stack_disable(mcaload_coll_comm *comm);

void stack_progress(const mcaload_coll_comm *comm);
void stack_free(mcaload_coll_comm *comm);

#endif
