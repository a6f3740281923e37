/* Says how to leave plugins out, in the host's own spelling. */
#ifndef HOSTS_EXCLUSION_H
#define HOSTS_EXCLUSION_H

#include "hosts/target.h"
#include "rules/rule.h"

typedef struct exclusion_advice {
    string_vec settings;         /* these keep what the host's lists exclude already */
    target_plugins unlistable;   /* no setting can name these, so they must be moved away */
    const char *override_file;   /* if a list is set there, and so can be changed nowhere else */
    const target_plugin *needed; /* one of those that other software needs, so that it must stay */
    bool too_long;               /* for anybody to type; `settings` then lacks some */
} exclusion_advice;

/* Returns the settings and moves that leave out those plugins. */
exclusion_advice exclusion_advise(const check_target *target, const process_plugins *left_out);

/* Returns the advice as one phrase. It must have nothing `needed`. */
const char *exclusion_phrase(const rules_pass *pass, const exclusion_advice *advice);

#endif
