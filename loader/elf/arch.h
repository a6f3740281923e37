/* What differs between arches, as one table. */
#ifndef ELF_ARCH_H
#define ELF_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How relocations use a symbol; a set of these bits. */
typedef enum elf_use {
    ELF_USE_NONE = 0,
    ELF_USE_ADDRESS = 1, /* accepts an executable's canonical PLT entry */
    ELF_USE_CALL = 2,    /* needs the real definition, as the TLS uses do */
    ELF_USE_COPY = 4,    /* an executable takes its own copy of the data */
    ELF_USE_TLS = 8,
    ELF_USE_STATIC_TLS = 16, /* the definer must get room in the static TLS block */
    ELF_USE_SPARE_TLS = 32   /* with ELF_USE_TLS: the definer gets such room if some is spare */
} elf_use;

typedef struct elf_relocation_row {
    uint32_t first, last; /* a range of types */
    elf_use use;
} elf_relocation_row;

typedef struct elf_arch {
    uint16_t number; /* e_machine */
    const char *name;
    const char *triplet;     /* Debian's multiarch folder */
    const char *interpreter; /* the path of ld.so */
    const char *platform;    /* $PLATFORM, where the running machine cannot be asked */
    int32_t cache_flags;     /* of its entries in ld.so.cache */
    bool stack_executable_by_default;
    uint32_t got_relocation, plt_relocation, word_relocation;
    const elf_relocation_row *relocations; /* ld.so refuses any other type */
    size_t relocation_count;
    uint32_t tls_start, tls_alignment; /* of the static TLS block, before any object is in it */
} elf_arch;

const elf_arch *elf_arch_find(uint16_t number); /* NULL if unsupported */
const elf_arch *elf_arch_native(void);
const elf_relocation_row *elf_relocation_find(const elf_arch *arch, uint32_t type); /* or NULL */
elf_use elf_relocation_use(const elf_arch *arch, uint32_t type); /* an address, if unknown */

#endif
