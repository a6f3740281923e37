/* What the analyses need to know of an instruction, in the same terms for every architecture. */
#ifndef DISASM_INSTRUCTION_H
#define DISASM_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

/* Where an operand is: a general register by its number, or one of the constants below. */
typedef uint8_t code_place;
enum {
    CODE_REGISTERS = 33,
    CODE_MEMORY = CODE_REGISTERS, /* the instruction's memory operand */
    CODE_NUMBER,                  /* the instruction's `number` */
    CODE_ZERO,
    CODE_PC, /* as a base: the offset is a whole address */
    CODE_NOWHERE
};

#define CODE_BIT(place) (UINT64_C(1) << (place))

typedef enum code_flow {
    CODE_NEXT,
    CODE_CALL,
    CODE_JUMP,
    CODE_BRANCH, /* jumps or goes on */
    CODE_STOP    /* returns or traps */
} code_flow;

typedef enum code_operation {
    CODE_OTHER,   /* leaves something unknown in each place that it writes */
    CODE_PADDING, /* does nothing that matters, and the linker may add or drop it */
    CODE_PAGE,    /* to = number, the upper part of an address */
    CODE_ADDRESS, /* to = number, a whole address */
    CODE_COPY,    /* to = from */
    CODE_ADD,     /* to = from + other */
    CODE_INDEX,   /* to = from + some multiple of other */
    CODE_OR,
    CODE_XOR,
    CODE_AND,
    CODE_SHIFT, /* to the left */
    CODE_EITHER /* to = from or other, on a condition */
} code_operation;

typedef struct code_access {
    code_place base, index; /* both CODE_NOWHERE if there is no memory operand */
    uint8_t width;          /* in bytes; 0 if not known */
    bool unscaled;          /* the index is sure to be added as it is */
    int64_t offset;
} code_access;

typedef struct code_instruction {
    uint64_t address;
    uint8_t size;
    code_flow flow;
    uint64_t target; /* of a direct call or jump; an indirect one goes through `from` */

    code_operation operation;
    code_place to, from, other;
    code_place second; /* of a pair that is copied: the register for the next word of memory */
    bool narrow;       /* the result has 32 bits */
    bool upper;        /* `number` may be the upper part of an offset from the TOC */
    uint64_t number;
    code_access access;
    uint64_t written; /* a CODE_BIT for each register, and for CODE_MEMORY */

    const char *text;
    uint8_t cut_start, cut_end; /* the part of the text that would spell an address */
} code_instruction;

static inline bool code_is_register(code_place place)
{
    return place < CODE_REGISTERS;
}

static inline void code_mark_written(code_place place, code_instruction *instruction)
{
    if (code_is_register(place))
        instruction->written |= CODE_BIT(place);
}

static inline void code_set_operation(code_instruction *instruction, code_operation operation,
                                      code_place to, code_place from, code_place other)
{
    instruction->operation = to == CODE_NOWHERE ? CODE_OTHER : operation;
    instruction->to = to;
    instruction->from = from;
    instruction->other = other;
}

#endif
