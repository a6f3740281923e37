/* Goes through a segment piece by piece, so that searching a large file keeps none of it. */
#ifndef ELF_PIECES_H
#define ELF_PIECES_H

#include "elf/image.h"

enum {
    ELF_PIECE_BYTES = 1 << 15
};

/* Set the first three members and zero the rest. */
typedef struct elf_pieces {
    const elf_image *image;
    const Elf64_Phdr *segment;
    size_t overlap; /* bytes that each piece repeats of the one before; less than half of a piece */

    elf_span piece;
    uint64_t offset; /* of the piece, in the segment */
    bool failed;     /* the file could not be read to the segment's end */
    bool is_open;
    elf_source open;
    _Alignas(uint64_t) unsigned char buffer[ELF_PIECE_BYTES];
} elf_pieces;

/* Moves to the next piece, and returns false past the last. */
bool elf_pieces_next(elf_pieces *walk);

/* Closes the file, whether or not the last piece was reached. */
void elf_pieces_end(elf_pieces *walk);

/* Returns how often the bytes occur in a file's loadable segments that have exactly these PF_X and
 * PF_W flags, counting up to `most`. */
size_t elf_pieces_count(const elf_image *image, uint32_t flags, elf_span wanted, size_t most);

#endif
