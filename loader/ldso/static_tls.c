#include "ldso/static_tls.h"

#include "ldso/bind.h"

struct ldso_tls_block {
    const ldso_object *object;
    const struct ldso_tls_block *earlier;
};

uint64_t ldso_tls_optional(const ldso_world *world)
{
    return ldso_tunable(world, "glibc.rtld.optional_static_tls", 512);
}

uint64_t ldso_tls_spare(const ldso_world *world)
{
    /* ld.so ignores a value that is out of range. */
    const uint64_t usual = 4, asked = ldso_tunable(world, "glibc.rtld.nns", usual);
    return LDSO_TLS_PER_NAMESPACE * (asked && asked <= LDSO_TLS_MOST_NAMESPACES ? asked : usual) +
           ldso_tls_optional(world);
}

static void add_use(arena *memory, ldso_tls_uses *list, ldso_tls_use use)
{
    if (!use.uses || !use.definer || !use.definer->file->elf.tls_size)
        return;
    for (size_t i = list->count; i-- > 0 && list->items[i].referrer == use.referrer;)
        if (list->items[i].definer == use.definer) {
            list->items[i].uses |= use.uses;
            return;
        }
    VEC_PUSH(memory, list, use);
}

ldso_tls_uses ldso_tls_uses_of(const ldso_load *load, unsigned wanted)
{
    arena *memory = load->space->world->memory;
    ldso_tls_uses list = {0};
    unsigned present = 0;
    VEC_EACH(object, &load->added)
        present |= (*object)->file->references.uses | (*object)->file->references.own_uses;
    const ldso_scope order = present & wanted ? ldso_relocation_order(load) : (ldso_scope){0};
    VEC_EACH(object, &order) {
        const elf_references *references = &(*object)->file->references;
        add_use(memory, &list, (ldso_tls_use){*object, *object, references->own_uses & wanted});
        for (size_t i = 0; (references->uses & wanted) && i < references->count; i++) {
            const elf_reference *reference = &references->items[i];
            if (reference->uses & wanted)
                add_use(memory, &list,
                        (ldso_tls_use){*object,
                                       ldso_bind(load, *object, reference, true).landed.object,
                                       reference->uses & wanted});
        }
    }
    return list;
}

static uint64_t rounded_up(uint64_t size, uint64_t alignment)
{
    return alignment ? (size + alignment - 1) / alignment * alignment : size;
}

uint64_t ldso_tls_alignment(const ldso_object *object)
{
    const Elf64_Phdr *segment = elf_image_segment(&object->file->elf.image, PT_TLS);
    return segment && segment->p_align
               ? (segment->p_align < UINT32_MAX ? segment->p_align : UINT32_MAX)
               : 1;
}

/* Static TLS grows down from the thread pointer on x86-64, so there a block's end is aligned. */
static uint64_t used_after(const ldso_tls_room *room, const ldso_object *object)
{
    const elf_image *image = &object->file->elf.image;
    const uint64_t stated = elf_image_segment(image, PT_TLS)->p_memsz;
    const uint64_t size = stated < UINT32_MAX ? stated : UINT32_MAX;
    const uint64_t alignment = ldso_tls_alignment(object);
    return image->arch->number == EM_X86_64 ? rounded_up(room->used + size, alignment)
                                            : rounded_up(room->used, alignment) + size;
}

static void add_block(arena *memory, ldso_tls_room *room, const ldso_object *object)
{
    struct ldso_tls_block *block = ARENA_NEW(memory, struct ldso_tls_block);
    if (!block)
        return;
    *block = (struct ldso_tls_block){object, room->blocks};
    room->blocks = block;
    room->used = used_after(room, object);
}

ldso_tls_room ldso_tls_room_of(const ldso_space *space)
{
    ldso_world *world = space->world;
    const elf_arch *arch = world->arch;
    ldso_tls_room room = {.used = arch->tls_start,
                          .optional = ldso_tls_optional(world),
                          .alignment = arch->tls_alignment};
    VEC_EACH(object, &space->objects) {
        if ((*object)->sibling || !(*object)->file->elf.tls_size)
            continue;
        add_block(world->memory, &room, *object);
        if (ldso_tls_alignment(*object) > room.alignment)
            room.alignment = ldso_tls_alignment(*object);
    }
    room.size = rounded_up(room.used + ldso_tls_spare(world),
                           arch->number == EM_X86_64 ? room.alignment : arch->tls_alignment);
    return room;
}

/* Two namespaces may each have an object for one library that they share. */
static bool is_placed(const ldso_tls_room *room, const ldso_object *object)
{
    for (const struct ldso_tls_block *block = room->blocks; block; block = block->earlier)
        if (block->object == object || (object->resident && block->object->file == object->file))
            return true;
    return false;
}

const ldso_object *ldso_tls_place(ldso_tls_room *room, const ldso_load *load)
{
    const ldso_tls_room before = *room;
    const ldso_tls_uses list = ldso_tls_uses_of(load, ELF_USE_STATIC_TLS | ELF_USE_SPARE_TLS);
    VEC_EACH(use, &list) {
        if (is_placed(room, use->definer))
            continue;
        const bool needed = use->uses & ELF_USE_STATIC_TLS;
        const uint64_t used = used_after(room, use->definer), taken = used - room->used;
        const bool fits = used <= room->size && ldso_tls_alignment(use->definer) <= room->alignment;
        if (needed && !fits) {
            room->used = before.used;
            room->blocks = before.blocks;
            return use->definer;
        }
        if (needed || (fits && taken <= room->optional)) {
            room->optional -= needed ? 0 : taken;
            add_block(load->space->world->memory, room, use->definer);
        }
    }
    return NULL;
}
