#include "job/trace/pinned.h"

#include "base/words.h"
#include "pins/read.h"

static void learn_edit(ldso_world *world, const landing_map *layout, const ldso_file *file,
                       const elf_reference *reference, const Elf64_Sym *edited)
{
    const unsigned visibility = ELF64_ST_VISIBILITY(edited->st_other);
    if (edited->st_name != reference->symbol->st_name ||
        (edited->st_other == reference->symbol->st_other &&
         edited->st_shndx == reference->symbol->st_shndx))
        return;
    ldso_pins_edit edit = {file, reference->symbol};
    if (edited->st_shndx == SHN_ABS) {
        const trace_object *holder = landing_map_find(layout, edited->st_value);
        edit.definer = holder ? layout->files[holder->number] : NULL;
        edit.definition = holder ? elf_lookup(&edit.definer->elf, &reference->query) : NULL;
    }
    if (!edit.definition || visibility == STV_DEFAULT ||
        (!world->pins && !(world->pins = ARENA_NEW(world->memory, ldso_pins))))
        return;
    ldso_pins_add_edit(world->memory, world->pins, reference->symbol, edit);
}

static void learn_object(ldso_world *world, const landing_map *layout, const trace_object *object)
{
    const ldso_file *file = layout->files[object->number];
    const elf_references *references = &file->references;
    const Elf64_Dyn *table = references->count ? elf_dynamic_entry(&file->elf, DT_SYMTAB) : NULL;
    if (!table)
        return;
    const size_t count =
        (size_t)(references->items[references->count - 1].symbol - file->elf.symbols) + 1;
    arena scratch = {0};
    Elf64_Sym *edited = ARENA_ARRAY(&scratch, Elf64_Sym, count);
    if (edited && remote_read(layout->trace->remote, object->base + table->d_un.d_ptr, edited,
                              count * sizeof *edited))
        VEC_EACH(reference, references)
            learn_edit(world, layout, file, reference,
                       &edited[reference->symbol - file->elf.symbols]);
    world->memory->failed |= scratch.failed;
    arena_free(&scratch);
}

/* Reads the files that the process's variable lists. In a container, one that cannot be found is
 * passed over in silence, since it may be out of reach. */
static void read_listed(ldso_world *world, const trace *traced)
{
    const char *listed = trace_setting(&traced->environment, PIN_VARIABLE);
    if (!world->pins && listed) {
        string_vec paths = words_split(world->memory, listed, ":");
        VEC_EACH(path, &paths) {
            char room[PATH_MAX];
            *path = ldso_real_path(
                world, ldso_path(world, trace_absolute(world->memory, traced->directory, *path)));
            const char *located = machine_locate(&world->machine, *path, room);
            if (!located && world->machine.binds.count)
                return;
            *path = located ? text_copy(world->memory, located) : *path;
        }
        mcaload_error error = {0};
        world->pins = pins_in_force(world->memory, trace_setting(&traced->environment, "LD_AUDIT"),
                                    &paths, &error);
        if (*error.message)
            world->pins_error = text_copy(world->memory, error.message);
    }
}

void pinned_learn(ldso_world *world, const landing_map *layout)
{
    const trace *traced = layout->trace;
    read_listed(world, traced);
    if (!traced->remote)
        return;
    VEC_EACH(object, &traced->objects)
        learn_object(world, layout, *object);
    if (world->pins)
        world->pins->edits_only = !world->pins->supposed;
}
