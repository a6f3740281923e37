/* A name that several files define, or that a plugin's own tree does not: what happens to it
 * depends on which siblings come first. */
#ifndef CHECK_CONTEST_H
#define CHECK_CONTEST_H

#include "check/index.h"

typedef struct check_contest {
    elf_query query;
    check_definers definers;
    check_cases victims; /* references that the global scope leaves open to a sibling */
} check_contest;

/* Records sibling-capture, and shadowed where a sibling is the cause. */
void check_siblings(check_analysis *analysis, const check_contest *contest);

#endif
