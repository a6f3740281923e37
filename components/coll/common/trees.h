/* Algorithms that take a logarithmic number of steps, for any number of ranks. */
#ifndef COLL_TREES_H
#define COLL_TREES_H

#include "common/team.h"

bool dissemination_barrier(const team *group);
bool binomial_bcast(const team *group, void *data, size_t bytes, int root);
bool binomial_reduce(const team *group, const mcaload_coll_call *call);
bool doubling_allreduce(const team *group, const mcaload_coll_call *call);

/* Bruck's algorithm. The blocks of one member must together fit in a piece of scratch. */
bool doubling_alltoall(const team *group, const mcaload_coll_call *call);

/* The root gets every member's block, in order from its own. Each is already at that place in its
 * owner's `blocks`. With empty blocks it is the first half of a barrier. */
bool binomial_gather(const team *group, void *blocks, size_t bytes, int root);

/* The reverse, except that each member's block ends first in its `blocks`. */
bool binomial_scatter(const team *group, void *blocks, size_t bytes, int root);

/* A gather to member 0, whose result everybody gets. */
bool binomial_allgather(const team *group, void *blocks, size_t bytes);

/* Replaces each value with its minimum over the team. It needs no scratch area. */
bool team_minimum(const team *group, int64_t *values, size_t count);

/* The size that the subtree of `place` has in a full binomial tree rooted at place 0. Its parent is
 * that far before it, and its children are at each smaller power of two after it. */
int binomial_span(const team *group, int place);

#endif
