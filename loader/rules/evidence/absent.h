/* Tells a library that is missing by mistake from one that this machine is not expected to have. */
#ifndef RULES_EVIDENCE_ABSENT_H
#define RULES_EVIDENCE_ABSENT_H

#include "ldso/search.h"
#include "rules/rule.h"

/* The `kind` of a case whose library cannot be found. */
typedef enum absent_kind {
    ABSENT_PLAIN,
    ABSENT_GPU,          /* the file is for a machine with a GPU */
    ABSENT_EXTERNAL,     /* the user says that the site supplies it */
    ABSENT_OUT_OF_REACH, /* the prefix has it, and a user of the file may have loaded it by then */
    ABSENT_KINDS
} absent_kind;

/* Sets the kind and verdict of a predicted case, where there is a reason. Cases that get the same
 * `remark` have one cause. */
void absent_weigh(const rules_pass *pass, rule_case *the_case);

/* Puts the finding into words, and returns true, if its libraries are a GPU's or the site's, or
 * are ld.so itself. */
bool absent_explain_expected(rules_pass *pass, rule_finding *finding, const rule_case *first);

/* Tells of a link that dangles on the way of the search, and of the prefix's copy off that way. */
void absent_explain_places(rules_pass *pass, rule_finding *finding, const rule_case *first,
                           const ldso_steps *steps);

#endif
