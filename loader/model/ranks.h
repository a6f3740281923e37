/* A set of a launcher's ranks. */
#ifndef MODEL_RANKS_H
#define MODEL_RANKS_H

#include "base/arena.h"

/* In ascending order. All zeroes is the empty set. */
typedef VEC(long) rank_set;

void ranks_add(arena *memory, rank_set *ranks, long rank);
void ranks_merge(arena *memory, rank_set *ranks, const rank_set *more);

/* Returns "rank 3", or "ranks 0-2,5". */
const char *ranks_phrase(arena *memory, const rank_set *ranks);

#endif
