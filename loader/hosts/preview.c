#include "hosts/preview.h"

bool preview_begin(const ldso_world *world, const char *path, preview *file)
{
    elf_defect defect;
    elf_image image;
    *file = (preview){.source.descriptor = -1};
    arena *scratch = &file->scratch;
    const ldso_file *shelved = world->shelf ? map_get_string(&world->shelf->by_path, path) : NULL;
    if (shelved) {
        file->source = shelved->source;
        file->elf = shelved->elf;
        file->elf.image.source = &file->source;
        file->image = file->elf.image;
        return elf_source_branch(scratch, &file->source, &file->read_error);
    }
    if (!machine_open(scratch, &world->machine, path, &file->source, &defect) ||
        !elf_source_keep(scratch, &file->source, file->source.path, &file->read_error, &defect) ||
        !elf_image_read(scratch, &file->source, world->arch, &image, &defect))
        return false;
    file->image = image;
    return elf_object_read(scratch, &file->image, &file->elf, &defect);
}

void preview_end(arena *memory, preview *file)
{
    elf_source_close(&file->source);
    memory->failed |= file->scratch.failed;
    arena_free(&file->scratch);
}

const char *preview_opener_of(const elf_object *object)
{
    static const char *const openers[] = {"dlopen",          "lt_dlopen",      "lt_dlopenext",
                                          "lt_dlopenadvise", "g_module_open",  "g_module_open_full",
                                          "apr_dso_load",    "PR_LoadLibrary", "uv_dlopen"};
    /* A GNU hash table covers no undefined symbol of a shared object. */
    const bool all =
        (object->program || !object->hash.bloom) && object->hash.end > object->hash.first;
    const size_t count = all ? object->hash.end : object->hash.first;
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
