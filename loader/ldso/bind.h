/* Which definition each reference gets. */
#ifndef LDSO_BIND_H
#define LDSO_BIND_H

#include "ldso/space.h"

typedef struct link_binding {
    link_object *referrer;
    const elf_reference *reference;
    elf_query query;        /* the reference's, narrowed to one class of relocation */
    link_definition landed; /* no object if it is unresolved */
} link_binding;

typedef VEC(link_binding) link_bindings;

/* The first definition in the list. */
link_definition link_find(const link_scope *scope, const elf_query *query);
link_definition link_find_global(const link_space *space, const elf_query *query);

/* The first in the object's closure, which is not kept. */
link_definition link_find_linked(link_world *world, link_object *object, const elf_query *query);

/* Whether nothing can take the reference from the referrer's own definition. */
bool link_binds_to_itself(const link_file *referrer, const elf_reference *reference);

/* One reference of an object that the load adds, before the table of unique symbols has its say. */
link_binding link_bind(const link_load *load, link_object *referrer, const elf_reference *reference,
                       bool real_only);

/* The objects that the load adds, in the order in which ld.so relocates them: each after all that
 * it needs, and otherwise the last loaded first. */
link_scope link_relocation_order(const link_load *load);

/* Every binding of the objects that the load adds, dependencies first. A reference has two if its
 * calls and its address land in different places. */
link_bindings link_relocate(link_load *load);

/* Whether dlopen fails because of it. */
static inline bool link_is_fatal(const link_binding *binding)
{
    return !binding->landed.object && !elf_symbol_is_weak(binding->reference->symbol);
}

/* Whether a dlopen with RTLD_LAZY leaves it until the first call, so that if it is unresolved the
 * call fails and dlopen does not. LD_BIND_NOW turns RTLD_LAZY into RTLD_NOW. */
bool link_is_lazy(const link_binding *binding);

/* If the definition is an executable's copy of data or its canonical PLT entry, the library's that
 * it stands for; else the definition itself. */
link_definition link_behind_program(const link_space *space, link_definition definition);

#endif
