/* Small numbers that one user holds at a time: MPI's tags, and the ids of UCC's teams. */
#ifndef COLL_NUMBERS_H
#define COLL_NUMBERS_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    NUMBERS_END = 32768
};

/* Zeroed, all are free. Any thread. */
typedef struct numbers {
    _Atomic uint64_t taken[NUMBERS_END / 64];
} numbers;

/* The lowest free number from `least` on, or NUMBERS_END if there is none. */
int numbers_take(numbers *pool, int least);

/* Accepts NUMBERS_END. */
void numbers_return(numbers *pool, int number);

#endif
