/* The collectives as steps on a board. Reductions combine in rank order, like a serial loop. */
#ifndef COLL_SM_ALGORITHMS_H
#define COLL_SM_ALGORITHMS_H

#include "sm/board.h"

/* The functions that board_run() takes, as a module's `offers`. */
unsigned board_functions(void);

/* False for an alltoall or scatter among so many ranks that a note has no useful room for each. */
bool board_suits(const board *notes, const mcaload_coll_call *call);

/* Starts a call, whose data goes through board_run() if `uses_board`, and else some other way.
 * False if the call has a check, and no data may move. */
bool board_begin(board *notes, const mcaload_coll_call *call, bool uses_board);

void board_run(board *notes, const mcaload_coll_call *call);

/* What the module's `run` returns for the call. */
mcaload_result board_end(const board *notes, const mcaload_coll_call *call);

#endif
