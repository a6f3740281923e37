/* Symbol lookup and relocation: the definition in which each reference lands. */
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

/* These return the first definition in an object, in a scope, or in the global scope. */
ldso_definition ldso_find_in(ldso_object *object, const elf_query *query); /* it may be NULL */
ldso_definition ldso_find(const ldso_scope *scope, const elf_query *query);
ldso_definition ldso_find_global(const ldso_space *space, const elf_query *query);

/* Returns the first definition in the object's closure, without storing the closure. */
ldso_definition ldso_find_linked(ldso_world *world, ldso_object *object, const elf_query *query);

/* Whether nothing can take the reference from the referrer's own definition. */
bool ldso_binds_to_itself(const ldso_file *referrer, const elf_reference *reference);

/* Binds one reference of an object that the load adds. Ignores the table of unique symbols. */
ldso_binding ldso_bind(const ldso_load *load, ldso_object *referrer, const elf_reference *reference,
                       bool real_only);

/* Returns the objects that the load adds, in ld.so's order of relocation: each after all that it
 * needs, and otherwise the last loaded first. */
ldso_scope ldso_relocation_order(const ldso_load *load);

/* Returns every binding of the objects that the load adds, dependencies first. A reference has two
 * if its calls and its address land in different places. */
ldso_bindings ldso_relocate(ldso_load *load);

/* Passes the same bindings to `take` in turn, and stores none. */
typedef void ldso_binding_fn(void *data, const ldso_binding *binding);
void ldso_relocate_each(ldso_load *load, ldso_binding_fn *take, void *data);

/* Whether the binding makes dlopen fail. */
static inline bool ldso_is_fatal(const ldso_binding *binding)
{
    return !binding->landed.object && !elf_symbol_is_weak(binding->reference->symbol);
}

/* Whether RTLD_LAZY defers the binding to the first call, which then fails in place of dlopen if
 * the name is unresolved. LD_BIND_NOW turns RTLD_LAZY into RTLD_NOW. */
bool ldso_is_lazy(const ldso_binding *binding);

/* Returns the library's definition that an executable's copy of data or canonical PLT entry stands
 * for. Any other definition is returned unchanged. */
ldso_definition ldso_behind_program(const ldso_space *space, ldso_definition definition);

#endif
