/* Ranks of one program that loaded different files. */
#ifndef RULES_RANK_MISMATCH_H
#define RULES_RANK_MISMATCH_H

#include "job/trace/trace.h"
#include "model/ranks.h"
#include "rules/rule.h"

/* What some ranks, all alike, loaded. */
typedef struct rank_loads {
    const trace *seen;
    const rank_set *ranks;
} rank_loads;

void rank_mismatch_examine(rules_pass *pass, const rank_loads *all, size_t count);

#endif
