#include "model/slots.h"

void slots_place(arena *memory, slots_memory *layout, const ldso_file *file, uint64_t base)
{
    const elf_image *image = &file->elf.image;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        const uint64_t start = base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            VEC_PUSH(memory, &layout->mappings,
                     (slots_mapping){start, start + segment->p_memsz, base, file});
    }
}

static int compare_mappings(const void *a, const void *b)
{
    const slots_mapping *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

void slots_arrange(slots_memory *layout)
{
    VEC_SORT(&layout->mappings, compare_mappings);
}

const slots_mapping *slots_find(const slots_memory *layout, uint64_t address)
{
    for (size_t low = 0, high = layout->mappings.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const slots_mapping *mapping = &layout->mappings.items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

static bool is_within(elf_range range, uint64_t address)
{
    return address - range.start < range.size;
}

static bool lies_in(const elf_object *object, uint64_t offset)
{
    return elf_image_holds(&object->image, object->image.base + offset);
}

bool slots_at(const slots_memory *layout, const elf_object *object, uint64_t base, size_t at,
              slots_entry *slot)
{
    const elf_arch *arch = object->image.arch;
    const elf_relocations *tables = object->relocations;
    const Elf64_Rela *entry =
        at < tables[0].count ? &tables[0].items[at] : &tables[1].items[at - tables[0].count];
    const uint32_t type = ELF64_R_TYPE(entry->r_info);
    const size_t index = ELF64_R_SYM(entry->r_info);
    if (index == 0 || index >= object->symbol_room)
        return false;
    const Elf64_Sym *symbol = &object->symbols[index];
    if (layout->thorough && ELF64_ST_TYPE(symbol->st_info) == STT_TLS) {
        *slot = (slots_entry){.symbol = symbol, .unbound = true};
        return true;
    }
    const bool call = type == arch->plt_relocation;
    const bool fixed = call || type == arch->got_relocation ||
                       (type == arch->word_relocation && is_within(object->relro, entry->r_offset));
    const bool writable = layout->thorough && !fixed && type == arch->word_relocation;
    uint64_t address;
    if (!(writable || (fixed && !entry->r_addend)) || entry->r_offset % sizeof address ||
        !(is_within(object->data, entry->r_offset) || lies_in(object, entry->r_offset)) ||
        !layout->read(layout, base + entry->r_offset, &address))
        return false;
    address -= (uint64_t)entry->r_addend;
    /* A slot that leads into the object leads to the PLT, unless to its own definition. */
    const bool own =
        symbol->st_shndx != SHN_UNDEF &&
        (address == base + symbol->st_value || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC);
    *slot = (slots_entry){symbol, address, call, call && !own && lies_in(object, address - base),
                          writable};
    return !(slot->unbound && layout->omits_lazy);
}

bool slots_next(const slots_memory *layout, const elf_object *object, uint64_t base, size_t *cursor,
                slots_entry *slot)
{
    while (*cursor < object->relocations[0].count + object->relocations[1].count)
        if (slots_at(layout, object, base, (*cursor)++, slot))
            return true;
    return false;
}

elf_query slots_query(const elf_object *object, const Elf64_Sym *symbol)
{
    const char *name = elf_symbol_name(object, symbol);
    return (elf_query){name, elf_symbol_version(object, symbol), elf_name_hash(name), false, false};
}

static ldso_definition find_landing(const slots_memory *layout, const ldso_load *load,
                                    uint64_t address, const elf_query *query)
{
    const slots_mapping *holder = slots_find(layout, address);
    if (!holder)
        return (ldso_definition){0};
    ldso_object *object = map_get(&load->by_file, &holder->file, sizeof holder->file);
    if (object)
        return ldso_find_in(object, query);
    const ldso_object *program = load->space->program;
    if (!program || map_get(&load->space->by_file, &program->file, sizeof program->file))
        return ldso_find_in(map_get(&load->space->by_file, &holder->file, sizeof holder->file),
                            query);
    /* An address outside a namespace came from the first proxy that has the name, wherever the main
     * namespace's interposers and copies make it point. */
    VEC_EACH(member, &load->scope) {
        const ldso_definition found = ldso_find_in(*member, query);
        if (found.object && (*member)->resident)
            return found;
    }
    return (ldso_definition){0};
}

static bool is_definition_at(const slots_memory *layout, uint64_t address, const elf_query *query)
{
    const slots_mapping *holder = slots_find(layout, address);
    const Elf64_Sym *symbol = holder ? elf_lookup(&holder->file->elf, query) : NULL;
    return symbol && holder->base + symbol->st_value == address;
}

bool slots_is_own(const slots_entry *slot, uint64_t base)
{
    return !slot->unbound && slot->symbol->st_shndx != SHN_UNDEF &&
           slot->address == base + slot->symbol->st_value;
}

void slots_add_binding(const slots_memory *layout, const ldso_load *load, ldso_object *object,
                       const slots_entry *slot, ldso_bindings *bindings)
{
    arena *memory = load->space->world->memory;
    elf_reference *reference = ARENA_NEW(memory, elf_reference);
    if (!reference || ELF64_ST_BIND(slot->symbol->st_info) == STB_LOCAL)
        return;
    const elf_use use = slot->call ? ELF_USE_CALL : slot->unbound ? ELF_USE_TLS : ELF_USE_ADDRESS;
    *reference = (elf_reference){.query = slots_query(&object->file->elf, slot->symbol),
                                 .symbol = slot->symbol,
                                 .uses = use};
    reference->query.real_only = use != ELF_USE_ADDRESS;
    if (slot->writable && !is_definition_at(layout, slot->address, &reference->query))
        return;
    const ldso_definition landed =
        slot->unbound ? ldso_bind(load, object, reference, true).landed
                      : find_landing(layout, load, slot->address, &reference->query);
    if (landed.object)
        VEC_PUSH(memory, bindings, (ldso_binding){object, reference, reference->query, landed});
}
