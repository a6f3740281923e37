/* The rules, as one table. Their names are part of the command's contract. */
#ifndef CHECK_RULES_H
#define CHECK_RULES_H

#include <mcaload/check.h>

/* Reports list findings of one severity in this order. */
typedef enum check_rule {
    RULE_NONE,
    RULE_CORRUPT_FILE,
    RULE_WRONG_ARCHITECTURE,
    RULE_BAD_MANIFEST,
    RULE_LOAD_CRASH,
    RULE_LOAD_TIMEOUT,
    RULE_MISSING_LIBRARY,
    RULE_MISSING_VERSION,
    RULE_UNDEFINED_SYMBOL,
    RULE_NEEDS_SIBLING,
    RULE_SONAME_CONFLICT,
    RULE_COPY_SIZE,
    RULE_HOST_CAPTURE,
    RULE_SIBLING_CAPTURE,
    RULE_TREE_CAPTURE,
    RULE_SHADOWED,
    RULE_NO_HOST,
    RULE_UNDERLINKED,
    RULE_SHARED_UNIQUE,
    RULE_OLD_VERSION,
    RULE_STATIC_TLS,
    RULE_EXECUTABLE_STACK,
    RULE_SIGNAL_HANDLER,
    RULE_NEVER_UNLOADS,
    RULE_LOOSE_EXPORTS,
    RULE_COUNT
} check_rule;

const char *check_rule_name(check_rule rule);
check_rule check_rule_named(const char *name);         /* RULE_NONE if there is none */
mcaload_severity check_rule_severity(check_rule rule); /* the usual one */
const char *check_severity_name(mcaload_severity severity);

#endif
