/* What a register may hold: a few known things, and perhaps others. */
#ifndef DISASM_VALUE_H
#define DISASM_VALUE_H

#include "base/map.h"
#include "disasm/instruction.h"

typedef enum code_sort {
    CODE_IS_NUMBER,
    CODE_IS_PAGE, /* the upper part of an address, or the TOC pointer */
    CODE_IS_ADDRESS,
    CODE_IS_INDEXED, /* an address plus something unknown */
    CODE_IS_LOADED   /* the word at an address */
} code_sort;

enum {
    CODE_MOST_CHOICES = 8
};

/* Has no padding, since it is hashed as bytes. */
typedef struct code_value {
    uint64_t numbers[CODE_MOST_CHOICES]; /* in rising order */
    uint8_t sorts[CODE_MOST_CHOICES];    /* of code_sort */
    uint32_t count;
    uint16_t open; /* it may be something else too */
    uint8_t full;  /* there were too many choices, so none is kept */
    uint8_t paged; /* one of them, kept or not, is CODE_IS_PAGE */
} code_value;

/* Keeps one copy of each value, so that equal values have equal addresses. NULL is the value of
 * which nothing is known. */
typedef struct code_values {
    arena *memory;
    map kept;
} code_values;

const code_value *code_value_of(code_values *values, code_sort sort, uint64_t number);
const code_value *code_value_join(code_values *values, const code_value *a, const code_value *b);

/* The result of an instruction's operation on these values of its `from` and `other`. */
const code_value *code_value_compute(code_values *values, const code_instruction *instruction,
                                     const code_value *from, const code_value *other);

/* Whether it is always one thing, of that sort. */
static inline bool code_value_is(const code_value *value, code_sort sort)
{
    return value && !value->open && value->count == 1 && value->sorts[0] == sort;
}

#endif
