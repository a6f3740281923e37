/* The version nodes that an object defines and needs. */
#ifndef ELF_VERSIONS_H
#define ELF_VERSIONS_H

#include "elf/dynamic.h"

/* The two parts of an entry of DT_VERSYM. */
enum {
    ELF_VERSION_INDEX = 0x7fff,
    ELF_VERSION_HIDDEN = 0x8000
};

/* Reads the version tables into `object`. This is a step of elf_object_read(). */
bool elf_read_versions(arena *memory, elf_object *object, elf_defect *defect);

/* Returns the node that defines this version, or NULL. */
const elf_version *elf_find_version(const elf_object *object, const char *name);
bool elf_defines_version(const elf_object *object, const char *name);

#endif
