#include "elf/symtab.h"

#include <string.h>

enum {
    MOST_SYMBOLS = 1 << 20,
    MOST_NAME_BYTES = 1 << 28
};

static bool copy_from(arena *memory, const elf_source *source, uint64_t offset, void *to,
                      size_t size)
{
    const unsigned char *bytes = elf_source_read(memory, source, offset, size);
    return bytes && memcpy(to, bytes, size);
}

static bool read_section(arena *memory, const elf_source *source, const Elf64_Ehdr *header,
                         size_t index, Elf64_Shdr *section)
{
    return index < header->e_shnum &&
           copy_from(memory, source, header->e_shoff + index * sizeof *section, section,
                     sizeof *section);
}

elf_symtab elf_symtab_read(arena *memory, const elf_image *image)
{
    elf_symtab table = {0};
    const elf_source *source = image->source;
    Elf64_Ehdr header;
    Elf64_Shdr section = {0};
    if (image->loaded || !source || !copy_from(memory, source, 0, &header, sizeof header) ||
        header.e_shentsize != sizeof section)
        return table;
    for (size_t i = 0; section.sh_type != SHT_SYMTAB; i++)
        if (!read_section(memory, source, &header, i, &section))
            return table;
    if (section.sh_size / sizeof(Elf64_Sym) <= MOST_SYMBOLS &&
        (table.symbols.bytes =
             elf_source_read(memory, source, section.sh_offset, section.sh_size))) {
        table.symbols.size = section.sh_size;
        table.count = section.sh_size / sizeof(Elf64_Sym);
        read_section(memory, source, &header, section.sh_link, &table.names);
    }
    return table;
}

Elf64_Sym elf_symtab_symbol(const elf_symtab *table, size_t index)
{
    Elf64_Sym symbol;
    memcpy(&symbol, table->symbols.bytes + index * sizeof symbol, sizeof symbol);
    return symbol;
}

elf_span elf_symtab_names(arena *memory, const elf_image *image, const elf_symtab *table)
{
    const uint64_t size = table->names.sh_size;
    const unsigned char *bytes =
        size && size <= MOST_NAME_BYTES
            ? elf_source_read(memory, image->source, table->names.sh_offset, size)
            : NULL;
    return bytes && !bytes[size - 1] ? (elf_span){bytes, size} : (elf_span){0};
}
