/* The collectives as steps on a board. Reductions combine in rank order, like a serial loop. */
#ifndef COLL_SM_ALGORITHMS_H
#define COLL_SM_ALGORITHMS_H

#include "sm/board.h"

/* `spare` is private memory as long as a fragment. */
void run_on_board(board *notes, const mcaload_coll_call *call, void *spare);

#endif
