/* References that bind to a definition of another kind. ld.so matches only names, so once a library
 * turns a function into a variable, or makes one thread-local, older files still bind to it. */
#ifndef RULES_KINDS_H
#define RULES_KINDS_H

#include "elf/symbols.h"

/* Whether the reference cannot work with this symbol of the definer. */
bool kinds_clash(const elf_reference *reference, const elf_object *definer,
                 const Elf64_Sym *symbol);

/* Whether no rule could object to this definition, if it is the only one and the referrer links it.
 */
static inline bool kinds_are_plain(const elf_reference *reference, const elf_object *definer,
                                   const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) != STT_TLS && !kinds_clash(reference, definer, symbol) &&
           (reference->query.version || !elf_symbol_is_compat(definer, symbol));
}

#endif
