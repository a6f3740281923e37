/* The rules for which references share a pin that names another referrer. The library and the
 * command's model of it both follow them.
 *
 * A variable that is pinned for only some of its users would become two. So once a process has
 * applied such a pin, every file that would take the variable from that definer, were nothing else
 * loaded, is sent there too. */
#ifndef AUDIT_PIN_VARIABLES_H
#define AUDIT_PIN_VARIABLES_H

#include <elf.h>
#include <stdbool.h>

static inline bool pin_is_variable(const Elf64_Sym *definition)
{
    const unsigned type = ELF64_ST_TYPE(definition->st_info);
    return type == STT_OBJECT || type == STT_COMMON || type == STT_TLS;
}

/* Whether C++ has put this definition into each file that uses it. A weak definition of C is there
 * to be replaced. */
static inline bool pin_is_inline(const char *name, const Elf64_Sym *symbol)
{
    const unsigned binding = ELF64_ST_BIND(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF &&
           (binding == STB_GNU_UNIQUE || (binding == STB_WEAK && name[0] == '_' && name[1] == 'Z'));
}

/* A variable's users share its pin. So do the copies of an inline function, since another file's
 * copy would hand out that file's static variables. */
static inline bool pin_is_shared(const char *name, const Elf64_Sym *reference,
                                 const Elf64_Sym *definition)
{
    return pin_is_variable(definition) ||
           (pin_is_inline(name, reference) && pin_is_inline(name, definition));
}

/* Whether a definition that a user comes to first is only a copy of the pinned one. */
static inline bool pin_is_copy(const char *name, const Elf64_Sym *earlier,
                               const Elf64_Sym *definition)
{
    return pin_is_inline(name, earlier) &&
           (!pin_is_variable(definition) || earlier->st_size == definition->st_size);
}

#endif
