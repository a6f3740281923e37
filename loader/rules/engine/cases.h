/* What a detector calls: adding cases, and remembering its work.
 *
 * Each rules_add function puts a case into a finding of the rule `row`. They differ in which cases
 * share a finding; cases of different severity or `kind` never do. A case that differs from an
 * earlier one only in its plugin is merged into that one. Once memory has run out they do nothing,
 * so a case may hold what could not be allocated. */
#ifndef RULES_ENGINE_CASES_H
#define RULES_ENGINE_CASES_H

#include "rules/rule.h"

/* Cases with equal keys share a finding. With "", all do. */
void rules_add_case(rules_pass *pass, const rule *row, const char *key, rule_case the_case);

/* Cases that are added with objects of one file share a finding. */
void rules_add_by_file(rules_pass *pass, const rule *row, const ldso_object *object,
                       rule_case the_case);

/* Adds a case whose subject several files define. Symbols share a finding if the same files clash
 * over them. */
void rules_add_clash(rules_pass *pass, const rule *row, rule_case the_case);

/* Adds a case whose object needs its subject in vain. Files share a finding if they miss the same
 * symbols. */
void rules_add_missing(rules_pass *pass, const rule *row, rule_case the_case);

/* Returns an object with which a case can name a file that the model has not loaded; NULL if memory
 * ran out. `loader` is the object that needs the file, or NULL. */
ldso_object *rules_new_object(rules_pass *pass, ldso_file *file, const char *path,
                              const ldso_object *loader);

/* Returns true the first time that it is called with this rule and key. */
bool rules_first_time(rules_pass *pass, const rule *row, const void *key, size_t length);

/* Returns the `size` bytes that the pass keeps for this owner and key; NULL if memory ran out.
 * `fresh` is set if they are new, and so zero. The owner is any address that the caller alone uses,
 * such as its row's. */
void *rules_memo(rules_pass *pass, const void *owner, const void *key, size_t length, size_t size,
                 bool *fresh);

/* Whether the case occurs in the mode in which this process opens plugins. */
bool rule_case_in_mode(const rules_pass *pass, const rule_case *the_case);

/* Returns the case's severity in the modes in which it occurs. In any other it is a note. */
mcaload_severity rule_case_severity(const rule *row, const rule_case *the_case);

/* Returns the path of the file that a case is about. */
const char *rule_case_path(const rule_case *the_case);

/* Makes findings of the clashes and missing symbols. Only rules_finish() calls it. */
void rules_merge_pools(rules_pass *pass);

#endif
