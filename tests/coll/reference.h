/* Inputs for every rank, and what a serial loop makes of them. Both repeat after PERIOD elements,
 * a prime, so that long messages are cheap to check and a misplaced piece still shows. */
#ifndef TESTS_COLL_REFERENCE_H
#define TESTS_COLL_REFERENCE_H

#include <mcaload/coll.h>

enum {
    PERIOD = 61,
    TYPE_COUNT = MCALOAD_COLL_DOUBLE + 1,
    OP_COUNT = MCALOAD_COLL_BXOR + 1
};

typedef struct sample {
    mcaload_coll_type type;
    mcaload_coll_op op;
    size_t count;
    uint64_t seed;
} sample;

size_t width_of(mcaload_coll_type type);
uint64_t scramble(uint64_t value);

/* Floating values are such that any order of operations gives the exact result. */
void fill_input(void *buffer, const sample *data, int rank);
bool holds_input(const void *buffer, const sample *data, int rank);
bool holds_reduction(const void *buffer, const sample *data, int ranks);

#endif
