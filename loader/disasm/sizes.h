/* The sizes of private data, from the .symtab of a file that was not stripped. */
#ifndef DISASM_SIZES_H
#define DISASM_SIZES_H

#include "base/map.h"
#include "elf/image.h"

/* Returns the sizes by address. The map is empty for a loaded image, and if the table is missing,
 * damaged or very large. */
map code_sizes_read(arena *memory, const elf_image *image);

/* Returns 0 if no symbol starts at the address. */
uint64_t code_size_at(const map *sizes, uint64_t address);

#endif
