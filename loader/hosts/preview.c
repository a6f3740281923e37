#include "hosts/preview.h"

#include <string.h>

bool preview_begin(const machine *on, const char *path, const elf_arch *arch, preview *look)
{
    elf_defect defect;
    elf_image image;
    *look = (preview){.source.descriptor = -1};
    arena *scratch = &look->scratch;
    if (!machine_open(scratch, on, path, &look->source, &defect) ||
        !elf_source_keep(scratch, &look->source, look->source.path, &look->trouble, &defect) ||
        !elf_image_read(scratch, &look->source, arch, &image, &defect))
        return false;
    look->image = image;
    return elf_object_read(scratch, &look->image, &look->elf, &defect);
}

void preview_end(arena *memory, preview *look)
{
    elf_source_close(&look->source);
    memory->failed |= look->scratch.failed;
    arena_free(&look->scratch);
}

bool preview_is_program(const elf_object *object)
{
    return object->program || (object->interpreter && !object->soname);
}

const char *preview_opener_of(const elf_object *object)
{
    static const char *const openers[] = {"dlopen",          "lt_dlopen",      "lt_dlopenext",
                                          "lt_dlopenadvise", "g_module_open",  "g_module_open_full",
                                          "apr_dso_load",    "PR_LoadLibrary", "uv_dlopen"};
    const size_t count =
        object->hash.first > object->hash.end ? object->hash.first : object->hash.end;
    const char *found = NULL;
    for (size_t i = 0; i < count && i < object->symbol_room; i++) {
        if (object->symbols[i].st_shndx != SHN_UNDEF)
            continue;
        const char *name = elf_symbol_name(object, &object->symbols[i]);
        for (size_t j = 0; j < COUNT_OF(openers); j++)
            if (*name == *openers[j] && text_equal(name, openers[j]) && (j || !found))
                found = openers[j];
    }
    return found;
}

/* Skips blanks and comments. */
static const char *next_command(const char *at)
{
    while (text_starts(at += strspn(at, " \t\r\n"), "/*") && strstr(at + 2, "*/"))
        at = strstr(at + 2, "*/") + 2;
    return at;
}

bool preview_is_linker_script(arena *memory, const machine *on, const char *path)
{
    static const char *const commands[] = {"GROUP",       "INPUT",      "OUTPUT_FORMAT",
                                           "OUTPUT_ARCH", "SEARCH_DIR", "EXTERN"};
    const char *first = next_command(machine_read(memory, on, path, 4096).bytes);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_starts(first, commands[i]) && *next_command(first + strlen(commands[i])) == '(')
            return true;
    return false;
}
