/* Leaving plugins out, in the host's own spelling. */
#ifndef HOSTS_EXCLUSION_H
#define HOSTS_EXCLUSION_H

#include "hosts/target.h"
#include "rules/rule.h"

typedef struct check_exclusion {
    string_vec settings;      /* in the host's spelling, keeping what its lists exclude already */
    check_plugins unlistable; /* no setting names these: they must be moved away */
    const char *overriding;   /* the override file, if a list is there: nowhere else would do */
    bool too_long;            /* for anybody to type; `settings` then lacks some */
} check_exclusion;

check_exclusion exclusion_spell(const check_target *target, const process_plugins *left_out);

/* The settings and the files to move, as one phrase. */
const char *exclusion_tell(const rules_pass *pass, const check_exclusion *exclusion);

#endif
