/* The unwind tables, which say where functions start and end even in a stripped file, and which
 * exceptions each catches. */
#ifndef DISASM_UNWIND_H
#define DISASM_UNWIND_H

#include "elf/image.h"

typedef struct unwind_index {
    const elf_image *image;
    uint64_t address;           /* of .eh_frame_hdr */
    const unsigned char *table; /* its sorted pairs of a function's start and its FDE */
    size_t count;               /* 0 if it is missing or damaged */
} unwind_index;

typedef struct unwind_function {
    uint64_t start, end;
    uint64_t handlers; /* the address of its exception table, or 0 */
} unwind_function;

unwind_index unwind_index_read(const elf_image *image);

/* Returns how many functions start at or before the address. */
size_t unwind_rank(const unwind_index *index, uint64_t address);
uint64_t unwind_start(const unwind_index *index, size_t position);

/* Finds the function that holds the address. */
bool unwind_find(const unwind_index *index, uint64_t address, unwind_function *function);

/* An exception thrown between `start` and `end` goes on at `pad`, unless that is 0. */
typedef struct unwind_region {
    uint64_t start, end, pad;
    uint64_t action;
} unwind_region;

typedef struct unwind_handlers {
    VEC(unwind_region) regions;
    elf_span actions;    /* which types each region catches, by their numbers */
    VEC(uint64_t) types; /* the address of a pointer to each one's type_info; 0 catches all */
} unwind_handlers;

/* Reads a function's exception table. Returns false if that is damaged, is too large, or has a form
 * that compilers do not use in PIC. */
bool unwind_read_handlers(arena *memory, const elf_image *image, const unwind_function *function,
                          unwind_handlers *handlers);

#endif
