/* Where the reading of code gives up, so that no file can exhaust time or memory. */
#ifndef DISASM_LIMITS_H
#define DISASM_LIMITS_H

enum {
    CODE_MOST_FUNCTION_INSTRUCTIONS = 1 << 17,
    CODE_MOST_TABLE_BYTES = 1 << 22,
    CODE_MOST_STRING_BYTES = 1 << 16,
    CODE_MOST_CANDIDATES = 1 << 22,

    /* Work is counted in units of roughly the cost of looking at one decoded instruction. */
    CODE_DECODING_WORK = 32,
    CODE_BYTES_PER_WORK = 8, /* so that it bounds memory too */
    CODE_MOST_QUESTION_WORK = 1 << 26,
    CODE_MOST_COMPARER_WORK = 1 << 29
};

#endif
