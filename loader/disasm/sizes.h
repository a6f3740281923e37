/* The sizes of private data, from the .symtab of a file that was not stripped. */
#ifndef DISASM_SIZES_H
#define DISASM_SIZES_H

#include "elf/dynamic.h"

typedef VEC(elf_range) code_sizes;

/* Returns the variables and constants by address. There are none for a loaded image, or if the
 * table is missing, damaged or very large. */
code_sizes code_sizes_read(arena *memory, const elf_image *image);

/* Returns the one that holds the address, or an empty range that starts at the address. */
elf_range code_sizes_find(const code_sizes *sizes, uint64_t address);

#endif
