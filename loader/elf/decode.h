/* libelf, which turns a file's headers into structs whatever their class, order and alignment. */
#ifndef ELF_DECODE_H
#define ELF_DECODE_H

#include "elf/problem.h"

#include <elf.h>

/* `bytes` starts with a valid identification, and holds a whole 64-bit header. */
bool elf_decode_header(arena *memory, const unsigned char *bytes, Elf64_Ehdr *header,
                       elf_problem *problem);

/* Arrays of a 64-bit little-endian file, copied into `memory`. NULL with a problem. */
const Elf64_Phdr *elf_decode_segments(arena *memory, const unsigned char *bytes, size_t count,
                                      elf_problem *problem);
const Elf64_Dyn *elf_decode_dynamic(arena *memory, const unsigned char *bytes, size_t count,
                                    elf_problem *problem);

#endif
