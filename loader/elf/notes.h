/* The notes that GNU tools leave in an object. */
#ifndef ELF_NOTES_H
#define ELF_NOTES_H

#include "elf/image.h"

/* The body of the first note of this type whose owner is "GNU"; empty if there is none. */
elf_span elf_gnu_note(const elf_image *image, uint32_t type);

/* Empty if the object has none. */
elf_span elf_build_id(const elf_image *image);

/* Whether both have a build id, and it is the same. */
bool elf_same_build(const elf_image *a, const elf_image *b);

#endif
