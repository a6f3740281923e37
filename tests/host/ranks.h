/* Ranks as threads, with a minimum that notices when one of them is left waiting. */
#ifndef TESTS_HOST_RANKS_H
#define TESTS_HOST_RANKS_H

#include "harness.h"

enum {
    RANKS = 3
};

typedef struct rank {
    mcaload_framework *coll;
    void (*before)(void); /* run on its thread, if not NULL */
    mcaload_status status;
    mcaload_error error;
    char order[128]; /* as selection_order() gives it */
    int rounds;
} rank;

/* Takes up to `most` modules on each rank, then closes the frameworks. The test fails if the ranks
 * make different calls to `agree`. */
void select_together(rank *ranks, int most);

#endif
