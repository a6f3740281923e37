/* The verdict on one binding or one fault of one dlopen. The checker and the runtime both ask here,
 * so they cannot disagree. */
#ifndef CHECK_JUDGE_H
#define CHECK_JUDGE_H

#include "check/rules.h"
#include "link/bind.h"

typedef struct check_verdict {
    check_rule rule;        /* RULE_NONE if all is well */
    link_definition meant;  /* what the referrer gets from itself and its dependencies, or failing
                               that from the tree that brings it; may be none */
    link_definition landed; /* seen through an executable's copy or PLT entry; may be none */
} check_verdict;

/* Gives undefined-symbol, one of the captures, shadowed, underlinked, shared-unique, old-version or
 * none. `binding->landed` may be a real binding and not a predicted one; its symbol must be set. */
check_verdict check_judge(const link_load *load, const link_binding *binding);

/* Whether it does no harm, by its nature, that `landed` stands in for `meant`. */
bool check_is_harmless(const link_object *referrer, const char *name, link_definition meant,
                       link_definition landed);

/* Whether the referrer's own definition is one that others are meant to override. */
bool check_may_be_overridden(const elf_reference *reference);

/* Whether both are copies of one C++ entity, emitted wherever it is used. */
bool check_is_vague_linkage(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed);

/* Whether one is code and the other data, or they are data of two sizes. */
bool check_shapes_differ(const Elf64_Sym *a, const Elf64_Sym *b);

/* Equal for two objects that are never loaded together: that is a soname conflict, and nothing
 * else. A plugin is opened by its path, so its soname keeps no other file out. */
const char *check_identity_of(const link_object *object);

bool check_is_linker_made(const char *name, const Elf64_Sym *symbol);
bool check_is_standard_cxx(const char *name);
bool check_is_c_runtime(const link_file *file);
bool check_is_sanitizer(const elf_object *object); /* or a program with one linked in */

/* Gives corrupt-file, wrong-architecture, missing-library, missing-version or soname-conflict. */
check_rule check_fault_rule(const link_fault *fault);

/* One line each, naming the files and the symbol but not the rule. */
const char *check_verdict_text(arena *memory, const link_binding *binding, check_verdict verdict);
const char *check_fault_text(arena *memory, const link_fault *fault);

#endif
