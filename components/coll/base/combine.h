/* The arithmetic of reductions. */
#ifndef COLL_COMBINE_H
#define COLL_COMBINE_H

#include <mcaload/coll.h>

/* Fills `width` and `combine` from `type` and `op`. Returns false if the two have no arithmetic. */
bool choose_arithmetic(mcaload_coll_call *call);

#endif
