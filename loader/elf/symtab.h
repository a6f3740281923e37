/* The .symtab of a file that was not stripped. ld.so never reads it, so no binding depends on it.
 */
#ifndef ELF_SYMTAB_H
#define ELF_SYMTAB_H

#include "elf/image.h"

typedef struct elf_symtab {
    elf_span symbols; /* they may be misaligned */
    size_t count;
    Elf64_Shdr names; /* their section, which is not read yet */
} elf_symtab;

/* The table is empty for a loaded image, and if it is missing, damaged or very large. */
elf_symtab elf_symtab_read(arena *memory, const elf_image *image);

Elf64_Sym elf_symtab_symbol(const elf_symtab *table, size_t index);

/* Returns the table's strings, which end in a NUL; or an empty span. */
elf_span elf_symtab_names(arena *memory, const elf_image *image, const elf_symtab *table);

#endif
