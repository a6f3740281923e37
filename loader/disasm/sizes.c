#include "disasm/sizes.h"

#include "elf/symtab.h"

map code_sizes_read(arena *memory, const elf_image *image)
{
    map sizes = {0};
    const elf_symtab table = elf_symtab_read(memory, image);
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym symbol = elf_symtab_symbol(&table, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
            symbol.st_size > code_size_at(&sizes, symbol.st_value))
            map_put(memory, &sizes, &symbol.st_value, sizeof symbol.st_value,
                    (void *)(uintptr_t)symbol.st_size);
    }
    return sizes;
}

uint64_t code_size_at(const map *sizes, uint64_t address)
{
    return (uintptr_t)map_get(sizes, &address, sizeof address);
}
