/* What a namespace that shares the host's libraries cannot hold. */
#ifndef RULES_NAMESPACE_LIMIT_H
#define RULES_NAMESPACE_LIMIT_H

#include "rules/rule.h"

extern const rule rule_namespace_limit;

#endif
