#include "runtime/slots.h"

const char *unique_symbol_of(const elf_object *object)
{
    for (size_t i = object->hash.first; i < object->hash.end; i++)
        if (elf_symbol_is_unique(&object->symbols[i]) && object->symbols[i].st_shndx != SHN_UNDEF)
            return elf_symbol_name(object, &object->symbols[i]);
    return NULL;
}

bool has_thread_destructors(const elf_object *object)
{
    live_slot slot;
    for (size_t cursor = 0; slot_next(object, &cursor, &slot);)
        if (text_starts(elf_symbol_name(object, slot.symbol), "__cxa_thread_atexit"))
            return true;
    return false;
}

static bool is_sealed(const elf_object *object, uint64_t address)
{
    const Elf64_Phdr *sealed = elf_image_segment(&object->image, PT_GNU_RELRO);
    return sealed && address - sealed->p_vaddr < sealed->p_memsz;
}

/* Another thread may be binding the slot lazily, or a tool patching it. */
__attribute__((no_sanitize("thread"))) static uintptr_t read_slot(uintptr_t place)
{
    return *(const volatile uintptr_t *)place;
}

bool slot_next(const elf_object *object, size_t *cursor, live_slot *slot)
{
    const elf_machine *machine = object->image.machine;
    const elf_relocations *tables = object->relocations;
    while (*cursor < tables[0].count + tables[1].count) {
        const size_t at = (*cursor)++;
        const Elf64_Rela *entry =
            at < tables[0].count ? &tables[0].items[at] : &tables[1].items[at - tables[0].count];
        const uint32_t type = ELF64_R_TYPE(entry->r_info);
        const size_t index = ELF64_R_SYM(entry->r_info);
        const uintptr_t place = object->image.base + entry->r_offset;
        const bool steady =
            type == machine->got_relocation || type == machine->plt_relocation ||
            (type == machine->word_relocation && is_sealed(object, entry->r_offset));
        if (!steady || index == 0 || index >= object->symbol_room || entry->r_addend ||
            place % sizeof place || !elf_image_holds(&object->image, place))
            continue;
        *slot =
            (live_slot){&object->symbols[index], read_slot(place), type == machine->plt_relocation};
        return true;
    }
    return false;
}
