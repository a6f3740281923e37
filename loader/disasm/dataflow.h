/* Follows constants and addresses through a function's registers and stack, along every path. */
#ifndef DISASM_DATAFLOW_H
#define DISASM_DATAFLOW_H

#include "disasm/disassembly.h"
#include "disasm/value.h"

/* What is known just before an instruction. */
typedef struct code_moment {
    const code_value *from, *other, *base, *index;
    const code_value *watched[2];
    bool loses_page; /* it stores the upper part of an address where that is not followed */
} code_moment;

typedef struct code_trace_request {
    code_place watched[2]; /* registers, or CODE_NOWHERE */
    VEC(uint64_t) entries; /* where other code jumps in */
} code_trace_request;

/* A moment for each instruction, in `scratch`. NULL if work or memory ran out. */
const code_moment *code_trace(arena *scratch, const code_view *view, const code_listing *listing,
                              const code_trace_request *request);

/* Whether it jumps to a computed place, as a switch does, and not through a slot of the GOT. */
static inline bool code_is_computed_jump(const code_instruction *instruction,
                                         const code_moment *moment)
{
    return instruction->flow == CODE_JUMP && !instruction->target &&
           !code_value_is(moment->from, CODE_IS_LOADED);
}

#endif
