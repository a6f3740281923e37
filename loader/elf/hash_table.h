/* Finds an object's hash table, and checks a file's so that no lookup can leave it or loop. */
#ifndef ELF_HASH_TABLE_H
#define ELF_HASH_TABLE_H

#include "elf/dynamic.h"

/* Sets `object->hash`. This is a step of elf_object_read(). */
bool elf_read_hash(arena *memory, elf_object *object, elf_defect *defect);

#endif
