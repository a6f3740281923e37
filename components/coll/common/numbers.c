#include "common/numbers.h"

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << number % 64;
}

int numbers_take(numbers *pool, int least)
{
    for (int number = least; number < NUMBERS_END; number++) {
        _Atomic uint64_t *word = &pool->taken[number / 64];
        if (atomic_load(word) == UINT64_MAX)
            number |= 63;
        else if (!(atomic_fetch_or(word, bit_of(number)) & bit_of(number)))
            return number;
    }
    return NUMBERS_END;
}

void numbers_return(numbers *pool, int number)
{
    if (number < NUMBERS_END)
        atomic_fetch_and(&pool->taken[number / 64], ~bit_of(number));
}
