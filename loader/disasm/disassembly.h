/* One function, decoded. */
#ifndef DISASM_DISASSEMBLY_H
#define DISASM_DISASSEMBLY_H

#include "disasm/view.h"

typedef struct code_listing {
    unwind_function function;
    VEC(code_instruction) instructions;
    unwind_handlers handlers;
    const char *defect; /* a clause, in the view's arena, if it could not be decoded whole */
} code_listing;

/* Decodes a function into `scratch`. If its `end` is 0, its branches decide where it ends. A call
 * to a function that never returns is followed by an instruction of no size that stops. */
code_listing code_listing_read(arena *scratch, code_view *view, unwind_function function);

/* The index of the instruction at the address, or the count if none starts there. */
size_t code_listing_index(const code_listing *listing, uint64_t address);

static inline bool code_listing_holds(const code_listing *listing, uint64_t address)
{
    return address >= listing->function.start && address < listing->function.end;
}

/* If the code at the address only jumps through a slot of the GOT, as a PLT entry does: that slot.
 */
const code_link *code_stub_slot(code_view *view, uint64_t address);

#endif
