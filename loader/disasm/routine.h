/* A routine is a function with everything that depends on its address taken out, so that the rest
 * can be compared and the addresses followed. */
#ifndef DISASM_ROUTINE_H
#define DISASM_ROUTINE_H

#include "disasm/view.h"

enum {
    CODE_MOST_BIAS = 16 /* how far before a table a compiler may start a pointer into it */
};

/* What an instruction does with its target. */
typedef enum code_use {
    CODE_USES_NOTHING,
    CODE_USES_CODE,    /* calls it or jumps to it */
    CODE_USES_SLOT,    /* calls, jumps to or takes the address that is in a slot of the GOT */
    CODE_USES_BYTES,   /* reads or writes `width` bytes */
    CODE_USES_ADDRESS, /* may reach all of what is there */
    CODE_USES_EARLIER  /* walks down from there */
} code_use;

/* One instruction of a routine. */
typedef struct code_step {
    uint64_t address, target;
    const char *shape; /* its text without the address; NULL if its bytes hold none */
    uint8_t size, width;
    uint8_t bias; /* the address that it makes is this much before the target */
    bool calls;
    bool indexed; /* an unknown amount is added to the target */
    code_use use;
} code_step;

typedef struct code_routine {
    unwind_function function;
    VEC(code_step) steps; /* without padding */
    bool switches;        /* the routine has a computed jump */
    bool fully_decoded;   /* even if `failure` is set for another reason */
    const char *failure;  /* why it could not be fully understood: a clause, or NULL */
} code_routine;

/* Reads a routine, with its steps in `memory`. `function` is as for code_listing_read(). */
code_routine code_routine_read(arena *memory, code_view *view, unwind_function function);

/* Returns how many steps come before the address. */
size_t code_routine_rank(const code_routine *routine, uint64_t address);

#endif
