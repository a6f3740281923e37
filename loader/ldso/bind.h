/* Which definition each reference gets. */
#ifndef LDSO_BIND_H
#define LDSO_BIND_H

#include "ldso/space.h"

typedef struct ldso_binding {
    ldso_object *referrer;
    const elf_reference *reference;
    elf_query query;        /* the reference's, narrowed to one class of relocation */
    ldso_definition landed; /* no object if it is unresolved */
} ldso_binding;

typedef VEC(ldso_binding) ldso_bindings;

/* The first definition in the list. */
ldso_definition ldso_find(const ldso_scope *scope, const elf_query *query);
ldso_definition ldso_find_global(const ldso_space *space, const elf_query *query);

/* The first in the object's closure, which is not kept. */
ldso_definition ldso_find_linked(ldso_world *world, ldso_object *object, const elf_query *query);

/* Whether nothing can take the reference from the referrer's own definition. */
bool ldso_binds_to_itself(const ldso_file *referrer, const elf_reference *reference);

/* One reference of an object that the load adds, before the table of unique symbols has its say. */
ldso_binding ldso_bind(const ldso_load *load, ldso_object *referrer, const elf_reference *reference,
                       bool real_only);

/* The objects that the load adds, in the order in which ld.so relocates them: each after all that
 * it needs, and otherwise the last loaded first. */
ldso_scope ldso_relocation_order(const ldso_load *load);

/* Every binding of the objects that the load adds, dependencies first. A reference has two if its
 * calls and its address land in different places. */
ldso_bindings ldso_relocate(ldso_load *load);

/* Whether dlopen fails because of it. */
static inline bool ldso_is_fatal(const ldso_binding *binding)
{
    return !binding->landed.object && !elf_symbol_is_weak(binding->reference->symbol);
}

/* Whether a dlopen with RTLD_LAZY leaves it until the first call, so that if it is unresolved the
 * call fails and dlopen does not. LD_BIND_NOW turns RTLD_LAZY into RTLD_NOW. */
bool ldso_is_lazy(const ldso_binding *binding);

/* If the definition is an executable's copy of data or its canonical PLT entry, the library's that
 * it stands for; else the definition itself. */
ldso_definition ldso_behind_program(const ldso_space *space, ldso_definition definition);

#endif
