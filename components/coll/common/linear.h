/* Algorithms in which the root talks to each member in turn, so that each block travels once. */
#ifndef COLL_LINEAR_H
#define COLL_LINEAR_H

#include "common/team.h"

bool linear_gather(const team *all, const mcaload_coll_call *call);
bool linear_scatter(const team *all, const mcaload_coll_call *call);

#endif
