/* One comparison under way: pairs of things, one in each object, that must be alike. A pair that is
 * met again counts as alike, which is what lets recursion end. */
#ifndef DISASM_PAIRING_H
#define DISASM_PAIRING_H

#include "disasm/extent.h"
#include "disasm/twin_verdict.h"

/* One of the two objects, with what is cached of it from one comparison to the next. */
typedef struct twin_side {
    code_view view;
    code_extents extents;
    map routines;        /* by their start and end */
    const char *failure; /* why the object cannot be read at all, or NULL */
} twin_side;

typedef enum twin_reach {
    TWIN_ENTRY,   /* code that is called; `size` is its symbol's, or 0 */
    TWIN_LABEL,   /* code that is jumped to */
    TWIN_POINTEE, /* code, or data of unknown size */
    TWIN_CASES,   /* as TWIN_POINTEE, or the jump table of a switch */

    TWIN_EARLIER, /* the data that ends there */
    TWIN_BYTES    /* `size` bytes of data */
} twin_reach;

/* What code was seen to do with data of unknown size. */
typedef enum twin_handling {
    TWIN_PASSED,
    TWIN_LOADED,
    TWIN_INDEXED
} twin_handling;

/* Two things to compare. The struct has no padding, since it is hashed as bytes. */
typedef struct twin_pair {
    uint64_t at[2], size[2];
    twin_reach reach;
    twin_handling handling;
} twin_pair;

typedef struct twin_pairing {
    arena *scratch;
    twin_side *sides[2];
    VEC(twin_pair) pairs;
    map visited;
    twin_verdict verdict; /* the worst so far */
} twin_pairing;

/* Queues the pair for comparison, unless it was queued before. */
void twin_require(twin_pairing *pairing, twin_pair pair);

/* Sets the verdict if it is worse. From worst to best: different, unknown, stateful, same. */
PRINTF_LIKE(3, 4)
void twin_conclude(twin_pairing *pairing, twin_kind kind, const char *format, ...);

/* Calls twin_conclude() with `what`, followed by the two addresses. */
void twin_conclude_at(twin_pairing *pairing, twin_kind kind, const char *what,
                      const uint64_t at[2]);

/* Requires that two relocations lead to like things. */
void twin_require_relocs(twin_pairing *pairing, const code_reloc *first, const code_reloc *second);

#endif
