/* The one walker of ELF notes, and what the notes of GNU tools say about an object. */
#ifndef ELF_NOTES_H
#define ELF_NOTES_H

#include "elf/image.h"

/* A walk over the notes of one owner in one segment. */
typedef struct elf_note_walk {
    elf_span segment;
    const char *owner;
    uint64_t alignment; /* the segment's p_align */
    /* A compiler emitted the owner's notes as variables: they are padded to 4 bytes in any segment,
     * and zeroes may precede a large one, to align it further. */
    bool from_compiler;
    uint64_t offset; /* of the next note */
    uint32_t type;   /* of the note that was found last */
    elf_span body;   /* of the same note */
    bool damaged;    /* one of the owner's notes runs past the segment */
} elf_note_walk;

/* Finds the owner's next note. Returns false at the segment's end, or at any damaged note. */
bool elf_note_next(elf_note_walk *walk);

/* Returns an empty span if the object has no build id. */
elf_span elf_build_id(const elf_image *image);

/* Returns true if both images have a build id, and the two are equal. */
bool elf_same_build(const elf_image *a, const elf_image *b);

/* What .note.ABI-tag asks for: a system, of which Linux is 0, and its oldest release. */
typedef struct elf_abi_tag {
    uint32_t system, release[3];
} elf_abi_tag;

elf_abi_tag elf_abi_tag_of(const elf_image *image); /* all zeroes if there is none */

/* Returns the highest x86-64 level that the object needs: 1 is the baseline, 0 is not stated. */
unsigned elf_x86_level(const elf_image *image);

#endif
