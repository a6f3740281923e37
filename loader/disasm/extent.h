/* Where a private constant or variable ends. A stripped file does not say, so it is taken to end
 * where something else begins: at the next address that code, a pointer or a symbol names. */
#ifndef DISASM_EXTENT_H
#define DISASM_EXTENT_H

#include "disasm/sizes.h"
#include "disasm/view.h"

/* Start with `code_extents extents = {.view = view};`. */
typedef struct code_extents {
    code_view *view;
    bool ready;
    code_sweep sweep; /* with its candidates sorted by target */
    map starts;       /* a word of bits for each 64 addresses */
    code_sizes sizes;
    map scanned; /* the functions whose addresses are in `starts` */
    map blocks;  /* the blocks of 64 addresses whose users have all been scanned */
} code_extents;

/* Returns the size of the data at the address, up to CODE_MOST_TABLE_BYTES. That is no less than a
 * symbol states, and may be more, since code can reach several variables from the address of the
 * first. */
uint64_t code_extent_size(code_extents *extents, uint64_t address);

/* Returns the data that a symbol states to be around the address; see code_sizes_find(). */
elf_range code_extent_stated(code_extents *extents, uint64_t address);

/* Returns the distance back to the nearest start of data that is over `ignored` bytes away. */
uint64_t code_extent_before(code_extents *extents, uint64_t address, uint64_t ignored);

#endif
