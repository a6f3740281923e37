/* Algorithms for long messages: more steps than a tree, but each byte crosses a link about once. */
#ifndef COLL_RINGS_H
#define COLL_RINGS_H

#include "common/team.h"

bool ring_bcast(const team *all, const mcaload_coll_call *call);
bool ring_allreduce(const team *all, const mcaload_coll_call *call);

/* For members in a full grid, of which the caller is in `row` and `column`. Each row shares out its
 * sum, each column reduces one share, and each row puts the shares together. */
bool grid_allreduce(const team *row, const team *column, const mcaload_coll_call *call);

/* In each turn the members pair off, and the two of a pair swap their blocks for each other. */
bool pairwise_alltoall(const team *all, const mcaload_coll_call *call);

/* The caller's own block is already in place. */
bool ring_allgather(const team *all, const mcaload_coll_call *call);

#endif
