#include "disasm/sizes.h"

#include "elf/symtab.h"

static int compare_ranges(const void *a, const void *b)
{
    const elf_range *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->size > right->size) - (left->size < right->size);
}

code_sizes code_sizes_read(arena *memory, const elf_image *image)
{
    code_sizes sizes = {0};
    const elf_symtab table = elf_symtab_read(memory, image);
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym symbol = elf_symtab_symbol(&table, i);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size)
            VEC_PUSH(memory, &sizes, (elf_range){symbol.st_value, symbol.st_size});
    }
    VEC_SORT(&sizes, compare_ranges);
    return sizes;
}

elf_range code_sizes_find(const code_sizes *sizes, uint64_t address)
{
    size_t low = 0;
    for (size_t high = sizes->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (sizes->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const elf_range last = low ? sizes->items[low - 1] : (elf_range){0};
    return address - last.start < last.size ? last : (elf_range){address, 0};
}
