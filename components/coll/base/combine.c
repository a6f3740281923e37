#include "base/combine.h"

enum {
    TYPE_COUNT = MCALOAD_COLL_DOUBLE_COMPLEX + 1,
    OP_COUNT = MCALOAD_COLL_BXOR + 1
};

/* Buffers may have any alignment. They overlap wholly or not at all, which the pragma tells the
 * vectoriser; it needs no OpenMP runtime. */
#define KERNEL(name, type, expression)                                                             \
    static void name(void *out, const void *left, const void *right, size_t count)                 \
    {                                                                                              \
        typedef type element __attribute__((aligned(1), may_alias));                               \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            const type a = ((const element *)left)[i], b = ((const element *)right)[i];            \
            ((element *)out)[i] = (type)(expression);                                              \
        }                                                                                          \
    }

/* Signed sums and products use the unsigned kernels: the bits are the same, and overflow is
 * defined. The 1U keeps narrow types from being promoted to int. */
#define INTEGER_KERNELS(bits)                                                                      \
    KERNEL(sum_##bits, uint##bits##_t, a + b)                                                      \
    KERNEL(product_##bits, uint##bits##_t, 1U * a * b)                                             \
    KERNEL(min_int##bits, int##bits##_t, b < a ? b : a)                                            \
    KERNEL(max_int##bits, int##bits##_t, b > a ? b : a)                                            \
    KERNEL(min_uint##bits, uint##bits##_t, b < a ? b : a)                                          \
    KERNEL(max_uint##bits, uint##bits##_t, b > a ? b : a)                                          \
    KERNEL(land_##bits, uint##bits##_t, (a != 0) & (b != 0))                                       \
    KERNEL(lor_##bits, uint##bits##_t, (a | b) != 0)                                               \
    KERNEL(lxor_##bits, uint##bits##_t, !a != !b)                                                  \
    KERNEL(band_##bits, uint##bits##_t, (a) & (b))                                                 \
    KERNEL(bor_##bits, uint##bits##_t, a | b)                                                      \
    KERNEL(bxor_##bits, uint##bits##_t, a ^ b)

/* In the order of mcaload_coll_op. */
#define INTEGER_OPS(sign, bits)                                                                    \
    sum_##bits, product_##bits, min_##sign##bits, max_##sign##bits, land_##bits, lor_##bits,       \
        lxor_##bits, band_##bits, bor_##bits, bxor_##bits

/* Of two NaNs the processor keeps one by position, and the compiler may swap the operands in the
 * vector loop but not in its tail. Pairing a NaN with itself keeps the result the same in both. */
#define FLOATING_KERNELS(type)                                                                     \
    KERNEL(sum_##type, type, a + (__builtin_isnan(a) ? a : b))                                     \
    KERNEL(product_##type, type, (__builtin_isnan(a) ? a : b) * a)                                 \
    KERNEL(min_##type, type, (b < a) | __builtin_isnan(b) ? b : a)                                 \
    KERNEL(max_##type, type, (b > a) | __builtin_isnan(b) ? b : a)

/* A complex number is a pair of reals, which a sum takes one by one. */
#define COMPLEX_KERNELS(type)                                                                      \
    static void sum_##type##_complex(void *out, const void *left, const void *right, size_t count) \
    {                                                                                              \
        sum_##type(out, left, right, 2 * count);                                                   \
    }                                                                                              \
    KERNEL(product_##type##_complex, type _Complex, (a) * (b))

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
FLOATING_KERNELS(float)
FLOATING_KERNELS(double)
COMPLEX_KERNELS(float)
COMPLEX_KERNELS(double)

static const struct arithmetic {
    size_t width;
    mcaload_coll_combine_fn *kernels[OP_COUNT];
} by_type[TYPE_COUNT] = {
    [MCALOAD_COLL_INT8] = {1, {INTEGER_OPS(int, 8)}},
    [MCALOAD_COLL_INT16] = {2, {INTEGER_OPS(int, 16)}},
    [MCALOAD_COLL_INT32] = {4, {INTEGER_OPS(int, 32)}},
    [MCALOAD_COLL_INT64] = {8, {INTEGER_OPS(int, 64)}},
    [MCALOAD_COLL_UINT8] = {1, {INTEGER_OPS(uint, 8)}},
    [MCALOAD_COLL_UINT16] = {2, {INTEGER_OPS(uint, 16)}},
    [MCALOAD_COLL_UINT32] = {4, {INTEGER_OPS(uint, 32)}},
    [MCALOAD_COLL_UINT64] = {8, {INTEGER_OPS(uint, 64)}},
    [MCALOAD_COLL_FLOAT] = {sizeof(float), {sum_float, product_float, min_float, max_float}},
    [MCALOAD_COLL_DOUBLE] = {sizeof(double), {sum_double, product_double, min_double, max_double}},
    [MCALOAD_COLL_FLOAT_COMPLEX] = {2 * sizeof(float), {sum_float_complex, product_float_complex}},
    [MCALOAD_COLL_DOUBLE_COMPLEX] = {2 * sizeof(double),
                                     {sum_double_complex, product_double_complex}},
};

bool choose_arithmetic(mcaload_coll_call *call)
{
    if ((unsigned)call->type >= TYPE_COUNT || (unsigned)call->op >= OP_COUNT)
        return false;
    call->width = by_type[call->type].width;
    call->combine = by_type[call->type].kernels[call->op];
    return call->combine != NULL;
}
