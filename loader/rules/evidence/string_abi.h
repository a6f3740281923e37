/* libstdc++ has two layouts of std::string. A class that holds one, but has no trace of it in its
 * name, has the same symbols under both, so its inline code from one file can meet objects of the
 * other. */
#ifndef RULES_EVIDENCE_STRING_ABI_H
#define RULES_EVIDENCE_STRING_ABI_H

#include "rules/rule.h"

/* Whether the process has files of both layouts. If not, no two copies of a template can clash. */
bool string_abi_is_mixed(rules_pass *pass);

/* Whether the case's two copies of a template or inline function assume different layouts. */
bool string_abi_clashes(rules_pass *pass, const rule_case *the_case);

/* Returns "the old" or "the C++11", for an object of a case that clashes. */
const char *string_abi_name(rules_pass *pass, const ldso_object *object);

/* Returns the name under which the object defines the same C++ entity for another ABI of the
 * standard library, or NULL. */
const char *string_abi_find_counterpart(arena *memory, const elf_object *elf, const char *name);

/* Returns the ABI of a name that has such a counterpart, with the compiler flag that chooses it. */
const char *string_abi_of_name(const char *name);

#endif
