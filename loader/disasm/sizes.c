#include "disasm/sizes.h"

#include <string.h>

enum {
    MOST_SYMBOLS = 1 << 20
};

static bool copy_from(arena *memory, const elf_source *source, uint64_t offset, void *to,
                      size_t size)
{
    const unsigned char *bytes = elf_source_read(memory, source, offset, size);
    return bytes && memcpy(to, bytes, size);
}

static bool find_table(arena *memory, const elf_source *source, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    if (!copy_from(memory, source, 0, &header, sizeof header) ||
        header.e_shentsize != sizeof *section)
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (!copy_from(memory, source, header.e_shoff + i * sizeof *section, section,
                       sizeof *section))
            return false;
        if (section->sh_type == SHT_SYMTAB)
            return section->sh_size / sizeof(Elf64_Sym) <= MOST_SYMBOLS;
    }
    return false;
}

map code_sizes_read(arena *memory, const elf_image *image)
{
    map sizes = {0};
    Elf64_Shdr section;
    if (image->loaded || !find_table(memory, image->source, &section))
        return sizes;
    const unsigned char *bytes =
        elf_source_read(memory, image->source, section.sh_offset, section.sh_size);
    for (size_t i = 0; bytes && i < section.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, bytes + i * sizeof symbol, sizeof symbol);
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
