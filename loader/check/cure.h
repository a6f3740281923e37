/* What an administrator, who cannot rebuild anything, can leave out. */
#ifndef CHECK_CURE_H
#define CHECK_CURE_H

#include "check/finding.h"

/* Fills in the finding's plugins, siblings and culprits. */
void check_find_culprits(check_analysis *analysis, check_finding *finding);

typedef struct check_exclusion {
    string_vec settings;      /* in the host's spelling, keeping what its lists exclude already */
    check_plugins unlistable; /* no setting names these: they must be moved away */
    const char *overriding;   /* the override file, if a list is there: nowhere else would do */
    bool too_long;            /* for anybody to type; `settings` then lacks some */
} check_exclusion;

check_exclusion check_spell_exclusion(const check_job *job, const check_plugins *left_out);

/* Adds to `left_out`, by plugin number, what it takes to cure the finding besides those marked
 * already. False if leaving plugins out cannot cure it. */
bool check_mark_culprits(const check_finding *finding, bool *left_out);

#endif
