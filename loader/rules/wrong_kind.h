/* References that bind to a definition of another kind. */
#ifndef RULES_WRONG_KIND_H
#define RULES_WRONG_KIND_H

#include "elf/symbols.h"

/* Whether the reference cannot work with this symbol of the definer. */
bool wrong_kind_for(const elf_reference *reference, const elf_object *definer,
                    const Elf64_Sym *symbol);

#endif
