#include "elf/pieces.h"

bool elf_pieces_next(elf_pieces *walk)
{
    const elf_image *image = walk->image;
    const Elf64_Phdr *segment = walk->segment;
    if (walk->failed || walk->offset + walk->piece.size >= segment->p_filesz)
        return false;
    /* What is in memory, or small enough to keep, is one piece. */
    if (image->loaded || !image->source->store || segment->p_filesz <= ELF_PIECE_BYTES) {
        walk->piece = elf_image_span(image, segment->p_vaddr, 1);
        walk->failed = walk->piece.size < segment->p_filesz;
        walk->piece.size = segment->p_filesz;
        return !walk->failed;
    }
    walk->offset += walk->piece.size ? walk->piece.size - walk->overlap : 0;
    const uint64_t rest = segment->p_filesz - walk->offset;
    walk->piece = (elf_span){walk->buffer, rest < ELF_PIECE_BYTES ? rest : ELF_PIECE_BYTES};
    walk->is_open = walk->is_open || elf_source_reopen(image->source, &walk->open);
    walk->failed = !walk->is_open || !elf_source_copy(&walk->open, segment->p_offset + walk->offset,
                                                      walk->piece.size, walk->buffer);
    return !walk->failed;
}

void elf_pieces_end(elf_pieces *walk)
{
    if (!walk->is_open)
        return;
    elf_source_close(&walk->open);
    walk->is_open = false;
    /* Reopening notices that the file has changed, and tells its owner. */
    if (walk->failed && elf_source_reopen(walk->image->source, &walk->open))
        elf_source_close(&walk->open);
}

size_t elf_pieces_count(const elf_image *image, uint32_t flags, elf_span wanted, size_t most)
{
    size_t count = 0;
    for (const Elf64_Phdr *at = image->segments;
         !image->loaded && wanted.size && wanted.size < ELF_PIECE_BYTES / 2 &&
         at < image->segments + image->segment_count;
         at++) {
        if (at->p_type != PT_LOAD || (at->p_flags & (PF_X | PF_W)) != flags)
            continue;
        elf_pieces walk = {.image = image, .segment = at, .overlap = wanted.size - 1};
        while (count < most && elf_pieces_next(&walk))
            for (const unsigned char *found = walk.piece.bytes, *end = found + walk.piece.size;
                 count < most &&
                 (found = memmem(found, (size_t)(end - found), wanted.bytes, wanted.size));
                 found++)
                count++;
        elf_pieces_end(&walk);
    }
    return count;
}
