#include "audit/symbols.h"

#include "audit/arch.h"
#include "audit/start.h"

#include <sys/mman.h>

/* Returns the protection of the object's code, with PROT_BTI where ld.so sets it for branch target
 * identification. The values are spelt out because glibc 2.28's headers lack them. */
static int code_protection(audit_map *map)
{
    const uint32_t property_note = 5, feature_property = 0xc0000000, feature_bti = 1;
    const uintptr_t capability_bti = 1U << 17;
    const int protection_bti = 0x10;
    if (ARCH != EM_AARCH64 || !(at_start->capabilities & capability_bti))
        return PROT_EXEC;
    const note_contents note = map_find_note(map, property_note);
    const uint32_t *words = (const uint32_t *)note.bytes;
    for (size_t at = 0; at + 2 < note.size / 4; at += 2 + ((size_t)words[at + 1] + 7) / 8 * 2)
        if (words[at] == feature_property && (words[at + 2] & feature_bti))
            return PROT_EXEC | protection_bti;
    return PROT_EXEC;
}

/* Returns the protection of the segment that holds `entry`; -1 if none does, or if it shares a page
 * with a segment of other flags. */
static int protection_of(audit_map *object, const Elf64_Sym *entry)
{
    const uintptr_t symbols = (uintptr_t)entry - object->l_addr;
    const Elf64_Phdr *holder = NULL;
    for (const Elf64_Phdr *segment = NULL; (segment = map_segment(object, PT_LOAD, segment));) {
        if (!segment->p_memsz)
            continue;
        if (symbols - segment->p_vaddr < segment->p_filesz)
            holder = segment;
        else if (holder && segment->p_flags != holder->p_flags &&
                 segment->p_vaddr / at_start->page_size ==
                     (holder->p_vaddr + holder->p_memsz - 1) / at_start->page_size)
            return -1;
    }
    if (!holder)
        return -1;
    return (holder->p_flags & PF_R ? PROT_READ : 0) | (holder->p_flags & PF_W ? PROT_WRITE : 0) |
           (holder->p_flags & PF_X ? code_protection(object) : 0);
}

/* Executable pages stay executable, so that a system that forbids writable code refuses at once,
 * and not when it is too late to go back. */
bool symbols_set_writable(audit_map *object, const Elf64_Sym *first, const Elf64_Sym *last,
                          bool writable)
{
    const uintptr_t start = (uintptr_t)first & ~(at_start->page_size - 1);
    const int protection = protection_of(object, first);
    return protection >= 0 && KERNEL(mprotect, start, (uintptr_t)(last + 1) - start,
                                     protection | (writable ? PROT_WRITE : 0)) == 0;
}

/* ld.so takes the value of a hidden absolute symbol as it is, with no lookup. If the object exports
 * the name too it must stay visible, and then leads others to the same address. */
void symbols_redirect(Elf64_Sym *entry, unsigned type, uintptr_t address)
{
    const unsigned visibility = entry->st_shndx == SHN_UNDEF ? STV_HIDDEN : STV_PROTECTED;
    unsigned other = entry->st_other & ~3U;
    /* ld.so takes the definition for the object's own, and would skip the code that sets r2. */
    if (ARCH == EM_PPC64)
        other &= ~(unsigned)STO_PPC64_LOCAL_MASK;
    entry->st_other = (unsigned char)(other | visibility);
    entry->st_info = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, type);
    entry->st_shndx = SHN_ABS;
    entry->st_value = address;
}
