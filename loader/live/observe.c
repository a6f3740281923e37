#include "live/observe.h"

static size_t count_landings(const ldso_file *file)
{
    const elf_references *references = &file->references;
    return references->count
               ? (size_t)(references->items[references->count - 1].symbol - file->elf.symbols) + 1
               : 0;
}

void observe_prepare(const ldso_load *predicted)
{
    VEC_EACH(object, &predicted->added)
        (*object)->landings = ARENA_ARRAY(predicted->space->world->memory, ldso_landing,
                                          count_landings((*object)->file));
}

/* A file may have been replaced since it was read. */
static bool has_same_tables(const elf_object *loaded, const elf_object *stored)
{
    return loaded->image.segment_count == stored->image.segment_count &&
           memcmp(loaded->image.segments, stored->image.segments,
                  stored->image.segment_count * sizeof(Elf64_Phdr)) == 0 &&
           loaded->hash.first == stored->hash.first && loaded->hash.end == stored->hash.end &&
           (!stored->hash.bloom ||
            (loaded->hash.bloom &&
             memcmp(loaded->hash.chains, stored->hash.chains,
                    (stored->hash.end - stored->hash.first) * sizeof *stored->hash.chains) == 0));
}

bool observe_is_as_predicted(const ldso_load *load, const ldso_load *predicted)
{
    if (!predicted || predicted->broken || predicted->scope.count != load->scope.count ||
        predicted->added.count != load->added.count || predicted->deepbind != load->deepbind)
        return false;
    for (size_t i = 0; i < load->scope.count; i++) {
        const ldso_object *real = load->scope.items[i], *foreseen = predicted->scope.items[i];
        if (real->file != foreseen->file &&
            (!foreseen->landings || !has_same_tables(&real->file->elf, &foreseen->file->elf)))
            return false;
    }
    return true;
}

/* Returns the loaded file that stands for each of the world's, by number; NULL if memory ran out.
 */
static const ldso_file **match_files(const ldso_load *load, const ldso_load *predicted)
{
    const ldso_world *world = load->space->world;
    const ldso_file **files = ARENA_ARRAY(world->memory, const ldso_file *, world->files.count);
    for (size_t i = 0; files && i < world->files.count; i++)
        files[i] = world->files.items[i];
    for (size_t i = 0; files && i < load->scope.count; i++)
        files[predicted->scope.items[i]->file->number] = load->scope.items[i]->file;
    return files;
}

static bool is_foreseen(const ldso_file *const *files, const ldso_object *foreseen, size_t index,
                        uint64_t address)
{
    const ldso_landing landing =
        index < count_landings(foreseen->file) ? foreseen->landings[index] : (ldso_landing){0};
    const elf_object *definer = landing.file ? &files[landing.file - 1]->elf : NULL;
    return definer && landing.symbol < definer->symbol_room &&
           address == definer->image.base + definer->symbols[landing.symbol].st_value;
}

ldso_bindings observe_bindings(const slots_memory *layout, const ldso_load *load,
                               const ldso_load *predicted, size_t *checked)
{
    const ldso_file *const *files = predicted ? match_files(load, predicted) : NULL;
    ldso_bindings bindings = {0};
    for (size_t i = 0; i < load->scope.count; i++) {
        ldso_object *object = load->scope.items[i];
        if (!ldso_scope_has(&load->added, object))
            continue;
        const ldso_object *foreseen = files ? predicted->scope.items[i] : NULL;
        const elf_object *elf = &object->file->elf;
        slots_entry slot, previous = {0};
        for (size_t cursor = 0; slots_next(layout, elf, elf->image.base, &cursor, &slot);
             previous = slot, ++*checked) {
            if (slots_is_own(&slot, elf->image.base) || slots_are_alike(&slot, &previous) ||
                (foreseen && foreseen->landings && !slot.unbound &&
                 is_foreseen(files, foreseen, (size_t)(slot.symbol - elf->symbols), slot.address)))
                continue;
            slots_add_binding(layout, load, object, &slot, &bindings);
        }
    }
    return bindings;
}
