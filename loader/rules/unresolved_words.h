/* Puts the findings about undefined names into words. */
#ifndef RULES_UNRESOLVED_WORDS_H
#define RULES_UNRESOLVED_WORDS_H

#include "rules/rule.h"

/* How an undefined reference fails: the `kind` of its case. From UNDEFINED_SELF_OPENED on there is
 * a doubt, which makes the case a warning. */
typedef enum undefined_kind {
    UNDEFINED_AT_OPEN,     /* dlopen fails */
    UNDEFINED_AT_CALL,     /* the host binds lazily, so the call fails */
    UNDEFINED_BY_NOW,      /* the host binds lazily, but the file is linked with -z now */
    UNDEFINED_SELF_OPENED, /* it is bound lazily, and the plugin opens libraries by itself */
    UNDEFINED_ELSEWHERE,   /* the plugin serves several programs, and another may define the name */
    UNDEFINED_OTHER_HOST,  /* the plugin is for another program */
    UNDEFINED_NO_ENTRY,    /* the file is probably no plugin */
    UNDEFINED_IN_ORDER,    /* a plugin extends another, which the host may be told to load first */
    UNDEFINED_UNPROVEN     /* the real host may define more than is known */
} undefined_kind;

void unresolved_explain_undefined(rules_pass *pass, rule_finding *finding, const rule_case *first);
void unresolved_explain_needs_sibling(rules_pass *pass, rule_finding *finding,
                                      const rule_case *first);
void unresolved_explain_no_host(rules_pass *pass, rule_finding *finding, const rule_case *first);

#endif
