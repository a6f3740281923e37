/* Reads and checks all that ld.so reads of an object before it relocates it. */
#ifndef ELF_OBJECT_H
#define ELF_OBJECT_H

#include "elf/versions.h"

/* Reads a file's image, or a loaded one. */
bool elf_object_read(arena *memory, const elf_image *image, elf_object *object, elf_defect *defect);

#endif
