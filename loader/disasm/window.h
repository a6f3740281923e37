/* Reads an image in large aligned pieces. Code is read in many small steps, yet two short functions
 * should not cost the whole of two large files. */
#ifndef DISASM_WINDOW_H
#define DISASM_WINDOW_H

#include "elf/image.h"

enum {
    CODE_WINDOW_BYTES = 1 << 17
};

/* Returns at least `least` bytes from the address, if its segment has that many in the file. */
elf_span code_window(const elf_image *image, uint64_t address, uint64_t least);

#endif
