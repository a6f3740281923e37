/* What the comparison of two definitions concluded. */
#ifndef DISASM_TWIN_VERDICT_H
#define DISASM_TWIN_VERDICT_H

#include <stdbool.h>

typedef enum twin_kind {
    TWIN_UNKNOWN, /* no Capstone, an instruction that it does not know, or past a limit */
    TWIN_DIFFERENT,
    TWIN_STATEFUL, /* equal, but writable, or reaching private writable data: each has its own */
    TWIN_SAME
} twin_kind;

typedef struct twin_verdict {
    twin_kind kind;
    /* A clause with no full stop, such as "they read different constants, at 0x2000 and 0x2010".
     * Pairs are in the order of the arguments. NULL for TWIN_SAME. It may quote a name from a file,
     * unescaped. */
    const char *fact;
    bool only_start; /* TWIN_UNKNOWN only because a table may start earlier than it seems to */
} twin_verdict;

#endif
