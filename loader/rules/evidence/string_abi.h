/* libstdc++ has two layouts of std::string. A class that holds one, but has no trace of it in its
 * name, has the same symbols under both, so its inline code from one file can meet objects of the
 * other. */
#ifndef RULES_EVIDENCE_STRING_ABI_H
#define RULES_EVIDENCE_STRING_ABI_H

#include "rules/rule.h"

/* Whether the process has files of both kinds. If not, no template needs a second look. */
bool string_abi_is_mixed(rules_pass *pass);

/* For two copies of a template or inline function: whether they assume different layouts. */
bool string_abi_clashes(rules_pass *pass, const rule_case *the_case);

/* "the old" or "the C++11", of a file in such a case. */
const char *string_abi_tell(rules_pass *pass, const ldso_object *object);

#endif
