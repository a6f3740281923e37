/* One comparison under way: pairs of things, one in each object, that must be alike. A pair that is
 * met again counts as alike, which is what lets recursion end. */
#ifndef DISASM_PAIRING_H
#define DISASM_PAIRING_H

#include "disasm/extent.h"
#include "disasm/twin_verdict.h"

/* What is remembered of an object from one comparison to the next. */
typedef struct twin_side {
    code_view view;
    code_extents extents;
    map routines;       /* by their start and end */
    const char *defect; /* if it cannot be read at all */
} twin_side;

typedef enum twin_reach {
    TWIN_ENTRY,   /* code that is called; `size` is its symbol's, or 0 */
    TWIN_LABEL,   /* code that is jumped to */
    TWIN_POINTEE, /* code, or data of unknown size */
    TWIN_CASES,   /* the same, or the jump table of a switch */

    TWIN_EARLIER, /* the data that ends there */
    TWIN_BYTES    /* `size` bytes of data */
} twin_reach;

/* What code was seen to do with data of unknown size. */
typedef enum twin_handling {
    TWIN_PASSED,
    TWIN_LOADED,
    TWIN_INDEXED
} twin_handling;

/* Has no padding, since it is hashed as bytes. */
typedef struct twin_pair {
    uint64_t at[2], size[2];
    twin_reach reach;
    twin_handling handling;
} twin_pair;

typedef struct twin_pairing {
    arena *scratch;
    twin_side *sides[2];
    VEC(twin_pair) pairs;
    map met;
    twin_verdict verdict; /* the worst so far */
} twin_pairing;

void twin_require(twin_pairing *pairing, twin_pair pair);

/* Keeps the first fact of the gravest kind. Doubt is less grave than a difference. */
PRINTF_LIKE(3, 4)
void twin_conclude(twin_pairing *pairing, twin_kind kind, const char *format, ...);

/* The same for a fact that ends with where the two things are. */
void twin_conclude_at(twin_pairing *pairing, twin_kind kind, const char *what,
                      const uint64_t at[2]);

/* Requires that two relocations lead to like things. */
void twin_require_links(twin_pairing *pairing, const code_link *first, const code_link *second);

#endif
