/* Decodes one function into a list of instructions. */
#ifndef DISASM_DISASSEMBLY_H
#define DISASM_DISASSEMBLY_H

#include "disasm/view.h"

typedef struct code_listing {
    unwind_function function;
    VEC(code_instruction) instructions;
    unwind_handlers handlers;
    const char *failure; /* why it could not be fully decoded: a clause, in the view's arena */
} code_listing;

/* Decodes a function into `scratch`. If its `end` is 0, its branches decide where it ends. A call
 * to a function that never returns is followed by an instruction of no size that stops. */
code_listing code_listing_read(arena *scratch, code_view *view, unwind_function function);

/* Returns the index of the instruction at the address, or the count if none starts there. */
size_t code_listing_index(const code_listing *listing, uint64_t address);

static inline bool code_listing_holds(const code_listing *listing, uint64_t address)
{
    return address >= listing->function.start && address < listing->function.end;
}

/* Returns the GOT slot that the code at the address only jumps through, as a PLT entry does; or
 * NULL. */
const code_reloc *code_stub_slot(code_view *view, uint64_t address);

#endif
