/* The version nodes that an object defines and needs. */
#ifndef ELF_VERSIONS_H
#define ELF_VERSIONS_H

#include "elf/dynamic.h"

/* A step of elf_object_read(). */
bool elf_read_versions(arena *memory, elf_object *object, elf_defect *defect);

/* The node that defines this version, or NULL. */
const elf_version *elf_find_version(const elf_object *object, const char *name);
bool elf_defines_version(const elf_object *object, const char *name);

#endif
