/* What a register may hold: a few known things, and perhaps others. */
#ifndef DISASM_VALUE_H
#define DISASM_VALUE_H

#include "base/map.h"
#include "disasm/instruction.h"

typedef enum code_value_kind {
    CODE_IS_NUMBER,
    CODE_IS_PAGE, /* the upper part of an address, or the TOC pointer */
    CODE_IS_ADDRESS,
    CODE_IS_INDEXED, /* an address plus something unknown */
    CODE_IS_LOADED   /* the word at an address */
} code_value_kind;

enum {
    CODE_MOST_CHOICES = 8
};

/* The struct has no padding, since it is hashed as bytes. */
typedef struct code_value {
    uint64_t numbers[CODE_MOST_CHOICES]; /* in rising order */
    uint8_t kinds[CODE_MOST_CHOICES];    /* of code_value_kind */
    uint32_t count;
    uint16_t has_unknown; /* the register may hold something else too */
    uint8_t overflowed;   /* there were too many choices, so none is kept */
    uint8_t has_page;     /* some choice, kept or not, is CODE_IS_PAGE */
} code_value;

/* Keeps one copy of each value, so that equal values have equal addresses. NULL is the value of
 * which nothing is known. */
typedef struct code_values {
    arena *memory;
    map kept;
} code_values;

const code_value *code_value_of(code_values *values, code_value_kind kind, uint64_t number);
/* Returns the value that has the choices of both. */
const code_value *code_value_join(code_values *values, const code_value *a, const code_value *b);

/* Returns the result of an instruction's operation on these values of its `from` and `other`. */
const code_value *code_value_compute(code_values *values, const code_instruction *instruction,
                                     const code_value *from, const code_value *other);

/* Returns true if the value has exactly one choice, of that kind. */
static inline bool code_value_is(const code_value *value, code_value_kind kind)
{
    return value && !value->has_unknown && value->count == 1 && value->kinds[0] == kind;
}

#endif
