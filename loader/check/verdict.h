/* Judges the targets, and finds a short way to make a failed check pass. */
#ifndef CHECK_VERDICT_H
#define CHECK_VERDICT_H

#include "check/targets.h"
#include "hosts/exclusion.h"
#include "pins/proof.h"
#include "report/build/review.h"

/* The outcome for one target. */
typedef struct target_verdict {
    rules_pass pass;
    rule_findings shown; /* in words, and without those that the baseline accepts */
    bool failed;
} target_verdict;

typedef struct check_verdict {
    arena *memory;
    review_style style;
    target_verdict *targets; /* one for each target */
    rule_findings found;     /* of all targets, with those that the baseline accepts */
    size_t accepted;
    bool failed, has_way_out;
    exclusion_advice way_out;
} check_verdict;

/* Judges each target. Returns false if memory ran out at once. Test targets_status() after this
 * call, and after the next. */
bool verdict_reach(const check_targets *checked, review_style style, check_verdict *verdict);

/* Looks for a short list whose exclusion makes a failed check pass, by running the rules again
 * without those plugins. */
void verdict_find_way_out(const check_targets *checked, check_verdict *verdict);

/* Whether the lists leave none of the target's plugins to be judged. */
static inline bool verdict_is_vacuous(const check_target *target)
{
    return !target->files.model.plugins.count;
}

/* Returns a proof of pins that judges the first target as its report does. */
pins_proof verdict_begin_proof(const check_targets *checked);

#endif
