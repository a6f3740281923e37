#include "../target.h"

#include "disasm/calls.h"
#include "disasm/twin.h"
#include "elf/symbols.h"

#include <stdlib.h>

enum {
    MOST_SYMBOLS = 64
};

/* Itself takes a definition through all that it reaches, and its neighbour through the differences.
 */
static void compare_all(arena *memory, const elf_object *object)
{
    const elf_object copy = *object;
    twin_comparer *comparer = twin_comparer_new(memory);
    const size_t first = object->hash.first;
    for (size_t i = first; i < object->hash.end && i < first + MOST_SYMBOLS; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        const twin_verdict verdict = twin_compare(comparer, object, symbol, &copy, symbol);
        if ((verdict.kind == TWIN_SAME) != !verdict.fact)
            abort();
        if (i > first)
            twin_compare(comparer, object, symbol, &copy, symbol - 1);
    }
    twin_comparer_close(comparer);
}

FUZZ_TARGET(code)
{
    arena memory = {0};
    const elf_source source = elf_source_of(bytes, size);
    elf_image image;
    elf_object object;
    elf_defect defect;
    const bool sound = elf_image_read(&memory, &source, NULL, &image, &defect) &&
                       elf_object_read(&memory, &image, &object, &defect);
    if (sound) {
        compare_all(&memory, &object);
        calls_find(&memory, &object, CALLS_DLOPEN);
    }
    arena_free(&memory);
    return sound;
}
