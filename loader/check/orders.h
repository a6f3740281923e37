/* Judges every load order of the plugins, without trying any. */
#ifndef CHECK_ORDERS_H
#define CHECK_ORDERS_H

#include "hosts/target.h"
#include "rules/rule.h"

/* Judges every suspect binding that some order would make in the target's process, or in a subset
 * of it. Returns the finished pass. */
rules_pass orders_apply_rules(const check_target *target, process *model);

#endif
