/* A core file, as the kernel or gcore writes it. */
#ifndef ELF_CORE_H
#define ELF_CORE_H

#include "elf/image.h"

/* A range of addresses in a process, and the offset of its bytes in some file. */
typedef struct elf_region {
    uint64_t start, end, offset;
} elf_region;

typedef struct elf_mapping {
    elf_region range;
    const char *path; /* as the kernel gives it, so it may end in " (deleted)" */
} elf_mapping;

typedef VEC(elf_region) elf_regions;
typedef VEC(elf_mapping) elf_mappings;

typedef struct elf_core {
    const elf_arch *arch;
    elf_regions ranges;    /* the memory that the core holds, by address */
    elf_mappings mappings; /* the files that were mapped, by address */
    elf_span vector;       /* the auxiliary vector */
    long pid;
    int signal;           /* of the first thread, which is the one that died */
    uint64_t instruction; /* the program counter of that thread */
} elf_core;

/* Reads the headers and notes of a regular file of `size` bytes, and refuses a truncated one. */
bool elf_core_read(arena *memory, int descriptor, uint64_t size, elf_core *core,
                   elf_defect *defect);

#endif
