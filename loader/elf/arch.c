#include "elf/arch.h"

#include "base/arena.h"

#include <elf.h>

#define ONLY(type) type, type

static const elf_relocation_row x86_64_rows[] = {
    {ONLY(R_X86_64_JUMP_SLOT), ELF_USE_CALL},
    {ONLY(R_X86_64_GLOB_DAT), ELF_USE_ADDRESS},
    {R_X86_64_64, R_X86_64_PC32, ELF_USE_ADDRESS},
    {ONLY(R_X86_64_NONE), ELF_USE_NONE},
    {R_X86_64_IRELATIVE, R_X86_64_RELATIVE64, ELF_USE_NONE},
    {ONLY(R_X86_64_RELATIVE), ELF_USE_NONE},
    {ONLY(R_X86_64_COPY), ELF_USE_COPY},
    {R_X86_64_DTPMOD64, R_X86_64_DTPOFF64, ELF_USE_TLS},
    {ONLY(R_X86_64_TLSDESC), ELF_USE_TLS | ELF_USE_SPARE_TLS},
    {ONLY(R_X86_64_TPOFF64), ELF_USE_STATIC_TLS},
    {ONLY(R_X86_64_32), ELF_USE_ADDRESS},
    {R_X86_64_SIZE32, R_X86_64_SIZE64, ELF_USE_ADDRESS},
};

static const elf_relocation_row aarch64_rows[] = {
    {ONLY(R_AARCH64_JUMP_SLOT), ELF_USE_CALL},
    {ONLY(R_AARCH64_GLOB_DAT), ELF_USE_ADDRESS},
    {R_AARCH64_ABS64, R_AARCH64_ABS32, ELF_USE_ADDRESS},
    {ONLY(R_AARCH64_NONE), ELF_USE_NONE},
    {ONLY(R_AARCH64_RELATIVE), ELF_USE_NONE},
    {ONLY(R_AARCH64_IRELATIVE), ELF_USE_NONE},
    {ONLY(R_AARCH64_COPY), ELF_USE_COPY},
    {R_AARCH64_TLS_DTPMOD, R_AARCH64_TLS_DTPREL, ELF_USE_TLS},
    {ONLY(R_AARCH64_TLSDESC), ELF_USE_TLS | ELF_USE_SPARE_TLS},
    {ONLY(R_AARCH64_TLS_TPREL), ELF_USE_STATIC_TLS},
};

static const elf_relocation_row ppc64_rows[] = {
    {ONLY(R_PPC64_JMP_SLOT), ELF_USE_CALL},
    {ONLY(R_PPC64_ADDR24), ELF_USE_CALL},
    {ONLY(R_PPC64_NONE), ELF_USE_NONE},
    {ONLY(R_PPC64_RELATIVE), ELF_USE_NONE},
    {R_PPC64_JMP_IREL, R_PPC64_IRELATIVE, ELF_USE_NONE},
    {ONLY(R_PPC64_COPY), ELF_USE_COPY},
    {R_PPC64_TPREL16, R_PPC64_TPREL64, ELF_USE_STATIC_TLS},
    {R_PPC64_TPREL16_DS, R_PPC64_TPREL16_HIGHESTA, ELF_USE_STATIC_TLS},
    {R_PPC64_TPREL16_HIGH, R_PPC64_TPREL16_HIGHA, ELF_USE_STATIC_TLS},
    {R_PPC64_DTPMOD64, R_PPC64_DTPREL16_HIGHESTA, ELF_USE_TLS},
    {R_PPC64_DTPREL16_HIGH, R_PPC64_DTPREL16_HIGHA, ELF_USE_TLS},
    {0, UINT8_MAX, ELF_USE_ADDRESS}, /* ld.so takes dozens, which are not told apart here */
};

static const elf_arch arches[] = {
    {EM_X86_64, "x86-64", "x86_64-linux-gnu", "/lib64/ld-linux-x86-64.so.2", "x86_64", 0x303, true,
     R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_64, x86_64_rows, COUNT_OF(x86_64_rows), 0, 64},
    {EM_AARCH64, "aarch64", "aarch64-linux-gnu", "/lib/ld-linux-aarch64.so.1", "aarch64", 0xa03,
     false, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT, R_AARCH64_ABS64, aarch64_rows,
     COUNT_OF(aarch64_rows), 16, 32},
    {EM_PPC64, "ppc64le", "powerpc64le-linux-gnu", "/lib64/ld64.so.2", "power9", 0x503, false,
     R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT, R_PPC64_ADDR64, ppc64_rows, COUNT_OF(ppc64_rows), 0, 32},
};

const elf_arch *elf_arch_find(uint16_t number)
{
    for (size_t i = 0; i < COUNT_OF(arches); i++)
        if (arches[i].number == number)
            return &arches[i];
    return NULL;
}

const elf_arch *elf_arch_native(void)
{
#if defined __x86_64__ && defined __LP64__
    return elf_arch_find(EM_X86_64);
#elif defined __aarch64__ && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return elf_arch_find(EM_AARCH64);
#elif defined __powerpc64__ && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return elf_arch_find(EM_PPC64);
#else
#error "mcaload runs on x86-64, aarch64 and ppc64le"
#endif
}

const elf_relocation_row *elf_relocation_find(const elf_arch *arch, uint32_t type)
{
    for (size_t i = 0; i < arch->relocation_count; i++)
        if (type >= arch->relocations[i].first && type <= arch->relocations[i].last)
            return &arch->relocations[i];
    return NULL;
}

elf_use elf_relocation_use(const elf_arch *arch, uint32_t type)
{
    const elf_relocation_row *row = elf_relocation_find(arch, type);
    return row ? row->use : ELF_USE_ADDRESS;
}
