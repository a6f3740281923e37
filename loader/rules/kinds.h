/* References that bind to a definition of another kind. ld.so matches only names, so once a library
 * turns a function into a variable, or makes one thread-local, older files still bind to it. */
#ifndef RULES_KINDS_H
#define RULES_KINDS_H

#include "elf/symbols.h"

/* Whether the reference cannot work with this symbol of the definer. */
bool kinds_clash(const elf_reference *reference, const elf_object *definer,
                 const Elf64_Sym *symbol);

#endif
