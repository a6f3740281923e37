#include "check/rules.h"

#include "base/text.h"

static const struct {
    const char *name;
    mcaload_severity severity;
} rules[RULE_COUNT] = {
    [RULE_NONE] = {"", MCALOAD_SEVERITY_NOTE},
    [RULE_CORRUPT_FILE] = {"corrupt-file", MCALOAD_SEVERITY_ERROR},
    [RULE_WRONG_ARCHITECTURE] = {"wrong-architecture", MCALOAD_SEVERITY_ERROR},
    [RULE_BAD_MANIFEST] = {"bad-manifest", MCALOAD_SEVERITY_ERROR},
    [RULE_LOAD_CRASH] = {"load-crash", MCALOAD_SEVERITY_ERROR},
    [RULE_LOAD_TIMEOUT] = {"load-timeout", MCALOAD_SEVERITY_ERROR},
    [RULE_MISSING_LIBRARY] = {"missing-library", MCALOAD_SEVERITY_ERROR},
    [RULE_MISSING_VERSION] = {"missing-version", MCALOAD_SEVERITY_ERROR},
    [RULE_UNDEFINED_SYMBOL] = {"undefined-symbol", MCALOAD_SEVERITY_ERROR},
    [RULE_NEEDS_SIBLING] = {"needs-sibling", MCALOAD_SEVERITY_ERROR},
    [RULE_SONAME_CONFLICT] = {"soname-conflict", MCALOAD_SEVERITY_ERROR},
    [RULE_COPY_SIZE] = {"copy-size", MCALOAD_SEVERITY_ERROR},
    [RULE_HOST_CAPTURE] = {"host-capture", MCALOAD_SEVERITY_ERROR},
    [RULE_SIBLING_CAPTURE] = {"sibling-capture", MCALOAD_SEVERITY_ERROR},
    [RULE_TREE_CAPTURE] = {"tree-capture", MCALOAD_SEVERITY_ERROR},
    [RULE_SHADOWED] = {"shadowed", MCALOAD_SEVERITY_WARNING},
    [RULE_NO_HOST] = {"no-host", MCALOAD_SEVERITY_WARNING},
    [RULE_UNDERLINKED] = {"underlinked", MCALOAD_SEVERITY_WARNING},
    [RULE_SHARED_UNIQUE] = {"shared-unique", MCALOAD_SEVERITY_WARNING},
    [RULE_OLD_VERSION] = {"old-version", MCALOAD_SEVERITY_WARNING},
    [RULE_STATIC_TLS] = {"static-tls", MCALOAD_SEVERITY_WARNING},
    [RULE_EXECUTABLE_STACK] = {"executable-stack", MCALOAD_SEVERITY_WARNING},
    [RULE_SIGNAL_HANDLER] = {"signal-handler", MCALOAD_SEVERITY_WARNING},
    [RULE_NEVER_UNLOADS] = {"never-unloads", MCALOAD_SEVERITY_NOTE},
    [RULE_LOOSE_EXPORTS] = {"loose-exports", MCALOAD_SEVERITY_NOTE},
};

const char *check_rule_name(check_rule rule)
{
    return rules[rule].name;
}

check_rule check_rule_named(const char *name)
{
    for (check_rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (text_equal(rules[rule].name, name))
            return rule;
    return RULE_NONE;
}

mcaload_severity check_rule_severity(check_rule rule)
{
    return rules[rule].severity;
}

const char *check_severity_name(mcaload_severity severity)
{
    return severity == MCALOAD_SEVERITY_ERROR     ? "error"
           : severity == MCALOAD_SEVERITY_WARNING ? "warning"
                                                  : "note";
}
