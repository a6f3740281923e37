#include "reference.h"

#include <string.h>

/* Integers of every width are held extended to 64 bits. */
typedef struct number {
    uint64_t bits;
    double real;
} number;

size_t width_of(mcaload_coll_type type)
{
    static const size_t widths[TYPE_COUNT] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    return widths[type];
}

uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 3; round++)
        value = (value ^ value >> 29) * 6364136223846793005U + 1;
    return value ^ value >> 32;
}

static bool is_signed(mcaload_coll_type type)
{
    return type <= MCALOAD_COLL_INT64;
}

static number input(const sample *data, int rank, size_t index)
{
    static const double factors[] = {1, -1, 2, -2, 0.5, -0.5};
    const uint64_t random = scramble((data->seed * 1000 + (uint64_t)rank) * PERIOD + index);
    const bool product = data->op == MCALOAD_COLL_PRODUCT;
    const size_t unused = 64 - 8 * width_of(data->type);
    const bool logical = data->op >= MCALOAD_COLL_LAND && data->op <= MCALOAD_COLL_LXOR;
    /* Odd factors never multiply to 0. A truth is a single bit, which may be any. */
    const uint64_t high = logical ? (uint64_t)(random % 3 > 0) << (63 - random / 3 % (64 - unused))
                                  : (random | product) << unused;
    return (number){is_signed(data->type) ? (uint64_t)((int64_t)high >> unused) : high >> unused,
                    product ? factors[random % 6] : (double)(random % 2001) / 4 - 250};
}

static number apply(const sample *data, number a, number b)
{
    if (data->op == MCALOAD_COLL_SUM)
        return (number){a.bits + b.bits, a.real + b.real};
    if (data->op == MCALOAD_COLL_PRODUCT)
        return (number){a.bits * b.bits, a.real * b.real};
    if (data->op >= MCALOAD_COLL_LAND) {
        const uint64_t results[] = {a.bits && b.bits, a.bits || b.bits, !a.bits != !b.bits,
                                    a.bits & b.bits,  a.bits | b.bits,  a.bits ^ b.bits};
        return (number){results[data->op - MCALOAD_COLL_LAND], 0};
    }
    const bool less = data->type >= MCALOAD_COLL_FLOAT ? a.real < b.real
                      : is_signed(data->type)          ? (int64_t)a.bits < (int64_t)b.bits
                                                       : a.bits < b.bits;
    return less == (data->op == MCALOAD_COLL_MIN) ? a : b;
}

/* Writes one period of the reduction over `many` ranks, and gives its length. */
static size_t one_period(char *out, const sample *data, int first, int many)
{
    const size_t width = width_of(data->type), count = data->count < PERIOD ? data->count : PERIOD;
    for (size_t i = 0; i < count; i++) {
        number value = input(data, first, i);
        for (int rank = first + 1; rank < first + many; rank++)
            value = apply(data, value, input(data, rank, i));
        const float single = (float)value.real;
        const void *source = &value.bits; /* every supported machine is little-endian */
        if (data->type >= MCALOAD_COLL_FLOAT)
            source = data->type == MCALOAD_COLL_FLOAT ? (const void *)&single : &value.real;
        memcpy(out + i * width, source, width);
    }
    return count * width;
}

void fill_input(void *buffer, const sample *data, int rank)
{
    const size_t bytes = data->count * width_of(data->type);
    for (size_t done = one_period(buffer, data, rank, 1); done < bytes; done *= 2)
        memcpy((char *)buffer + done, buffer, done < bytes - done ? done : bytes - done);
}

static bool holds(const char *buffer, const sample *data, int first, int many)
{
    char expected[PERIOD * sizeof(uint64_t)];
    const size_t period = one_period(expected, data, first, many);
    return !memcmp(buffer, expected, period) &&
           !memcmp(buffer, buffer + period, data->count * width_of(data->type) - period);
}

bool holds_input(const void *buffer, const sample *data, int rank)
{
    return holds(buffer, data, rank, 1);
}

bool holds_reduction(const void *buffer, const sample *data, int ranks)
{
    return holds(buffer, data, 0, ranks);
}
