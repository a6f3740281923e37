/* Every load order, without trying any. */
#ifndef CHECK_ORDERS_H
#define CHECK_ORDERS_H

#include "rules/rule.h"

/* Gives the rules every binding that some order would make and that could be a fault. The pass is
 * finished. */
rules_pass orders_apply_rules(process *model);

#endif
