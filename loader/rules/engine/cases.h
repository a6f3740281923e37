/* From cases to findings. */
#ifndef RULES_ENGINE_CASES_H
#define RULES_ENGINE_CASES_H

#include "rules/rule.h"

/* Adds a case to the finding of this rule, severity, kind and key. A case that differs from an
 * earlier one only in its plugin is merged into that. */
void rules_add_case(rules_pass *pass, const rule *broken, const char *key, rule_case the_case);

/* The same, with the file for a key. */
void rules_add_by_file(rules_pass *pass, const rule *broken, const ldso_object *object,
                       rule_case the_case);

/* For a name that several files define. Names share a finding if the same files clash over them. */
void rules_add_clash(rules_pass *pass, const rule *broken, rule_case the_case);

/* For a name that the case's file lacks. Files share a finding if they lack the same names. */
void rules_add_lack(rules_pass *pass, const rule *broken, rule_case the_case);

/* Those two are known only once every case is in. */
void rules_gather(rules_pass *pass);

/* True the first time that a rule asks with this key. */
bool rules_see_first(rules_pass *pass, const rule *asking, const void *key, size_t length);

/* Zeroed memory that lasts for the pass, and is the same for the same owner and key. `fresh` says
 * whether it is new. NULL if memory ran out. */
void *rules_recall(rules_pass *pass, const void *owner, const void *key, size_t length, size_t size,
                   bool *fresh);

/* Where it bites, whatever the mode. */
mcaload_severity rule_case_severity(const rule *broken, const rule_case *the_case);
const char *rule_severity_name(mcaload_severity severity);

/* The path of the file that a case is about. */
const char *rule_case_path(const rule_case *the_case);

#endif
