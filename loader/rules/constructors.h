/* What constructors and destructors were seen to do. Only running them can show it. */
#ifndef RULES_CONSTRUCTORS_H
#define RULES_CONSTRUCTORS_H

#include "rules/rule.h"

extern const rule rule_load_crash, rule_load_timeout, rule_signal_handler, rule_float_state;

#endif
