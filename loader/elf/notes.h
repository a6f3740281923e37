/* The notes that GNU tools leave in an object. */
#ifndef ELF_NOTES_H
#define ELF_NOTES_H

#include "elf/image.h"

/* Empty if the object has none. */
elf_span elf_build_id(const elf_image *image);

/* Whether both have a build id, and it is the same. */
bool elf_same_build(const elf_image *a, const elf_image *b);

/* What .note.ABI-tag asks for: a system, of which Linux is 0, and its oldest release. */
typedef struct elf_abi_tag {
    uint32_t system, release[3];
} elf_abi_tag;

elf_abi_tag elf_abi_tag_of(const elf_image *image); /* all zeroes if there is none */

/* The highest x86-64 level that the object says it needs: 1 for the baseline, 0 if it is silent. */
unsigned elf_x86_level(const elf_image *image);

#endif
