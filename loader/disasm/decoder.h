/* Decodes instructions with Capstone, which is opened on first use. */
#ifndef DISASM_DECODER_H
#define DISASM_DECODER_H

#include "disasm/architecture.h"
#include "elf/image.h"

const code_architecture *code_architecture_of(const elf_image *image);

typedef struct code_decoder code_decoder;

/* Returns NULL, with a clause in `why`, if Capstone is missing or unusable, or memory ran out. */
code_decoder *code_decoder_open(arena *memory, const code_architecture *architecture,
                                const char **why);
void code_decoder_close(code_decoder *decoder);

/* Decodes the start of `bytes`. The instruction's text lasts until the next call. */
bool code_decode(code_decoder *decoder, elf_span bytes, uint64_t address,
                 code_instruction *instruction);

#endif
