/* The words of a function's stack frame, which are followed as if they were more registers. */
#ifndef DISASM_FRAME_H
#define DISASM_FRAME_H

#include "disasm/disassembly.h"

enum {
    CODE_MOST_WORDS = 160
};

typedef struct code_word {
    code_access access;
    bool exposed; /* a pointer that the function makes may reach it */
} code_word;

typedef struct code_frame {
    uint64_t bases; /* a CODE_BIT for each register that points into the frame */
    code_word words[CODE_MOST_WORDS];
    size_t count;
} code_frame;

/* Finds the words that the function stores in its frame, and which of them pointers may reach. */
void code_frame_read(const code_architecture *architecture, const code_listing *listing,
                     code_frame *frame);

/* Returns the index of the first (`which` is 0) or second (1) word of the frame that a copy reads
 * or writes, or the count if that is no such word. */
size_t code_frame_find(const code_frame *frame, const code_instruction *instruction,
                       unsigned which);

#endif
