/* Judges every load order of the plugins, without trying any. */
#ifndef CHECK_ORDERS_H
#define CHECK_ORDERS_H

#include "rules/rule.h"

/* Judges every suspect binding that some order would make. Returns the finished pass. */
rules_pass orders_apply_rules(process *model);

#endif
