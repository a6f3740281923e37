/* Follows constants and addresses through a function's registers and stack, along every path. */
#ifndef DISASM_DATAFLOW_H
#define DISASM_DATAFLOW_H

#include "disasm/disassembly.h"
#include "disasm/value.h"

/* What is known of an instruction's operands just before it runs. */
typedef struct code_operands {
    const code_value *from, *other, *base, *index;
    const code_value *watched[2];
    bool loses_page; /* stores the upper part of an address where it is not followed */
} code_operands;

typedef struct code_dataflow_request {
    code_place watched[2]; /* registers, or CODE_NOWHERE */
    VEC(uint64_t) entries; /* where other code jumps in */
} code_dataflow_request;

/* Returns the operands of each instruction, in `scratch`; NULL if work or memory ran out. */
const code_operands *code_dataflow_run(arena *scratch, const code_view *view,
                                       const code_listing *listing,
                                       const code_dataflow_request *request);

/* Returns true for a computed jump, as in a switch, but not for one through the GOT. */
static inline bool code_is_computed_jump(const code_instruction *instruction,
                                         const code_operands *operands)
{
    return instruction->flow == CODE_JUMP && !instruction->target &&
           !code_value_is(operands->from, CODE_IS_LOADED);
}

#endif
