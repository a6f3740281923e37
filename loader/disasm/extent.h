/* Where a private constant or variable ends. A stripped file does not say, so it is taken to end
 * where something else begins: at the next address that code, a pointer or a symbol names. */
#ifndef DISASM_EXTENT_H
#define DISASM_EXTENT_H

#include "disasm/view.h"

/* Start with `code_extents extents = {.view = view};`. */
typedef struct code_extents {
    code_view *view;
    bool ready;
    code_sweep sweep; /* its guesses by target */
    map starts;       /* a word of bits for each 64 addresses */
    map sizes;        /* see code_sizes_read() */
    map surveyed;     /* the functions whose addresses are in `starts` */
    map windows;      /* the ranges of addresses for which all such functions are */
} code_extents;

/* The size of what is at the address, up to CODE_MOST_TABLE_BYTES. It is no less than a symbol
 * states, and may be more, since code can reach several variables from the address of the first. */
uint64_t code_extent_size(code_extents *extents, uint64_t address);

/* Whether a symbol states that size. */
bool code_extent_is_stated(code_extents *extents, uint64_t address);

/* How far it is back to the nearest start before the address, past those that the same loop may
 * name. */
uint64_t code_extent_before(code_extents *extents, uint64_t address);

#endif
