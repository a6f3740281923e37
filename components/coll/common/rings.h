/* Algorithms for long messages: more steps than a tree, but each byte crosses a link about once. */
#ifndef COLL_RINGS_H
#define COLL_RINGS_H

#include "common/team.h"

bool ring_bcast(const team *all, const mcaload_coll_call *call);
bool ring_allreduce(const team *all, const mcaload_coll_call *call);

/* The caller's own block is already in place. */
bool ring_allgather(const team *all, const mcaload_coll_call *call);

#endif
