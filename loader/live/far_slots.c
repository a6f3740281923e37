#include "live/far_slots.h"

/* Each is a cursor for slots_at(). */
typedef struct far_slots {
    uint32_t *items;
    size_t count, capacity;
} far_slots;

static bool is_far(const slots_memory *layout, ldso_world *world, ldso_object *object,
                   const slots_entry *slot)
{
    if (slot->unbound || !slot->address || slots_is_own(slot, object->file->elf.image.base))
        return slot->unbound;
    const slots_mapping *holder = slots_find(layout, slot->address);
    return !holder ||
           !((live_of(object)->loaded && ((const live_object *)holder->file)->from_start) ||
             ldso_closure_has(world, object, holder->file));
}

static const far_slots *find(arena *memory, slots_memory layout, ldso_world *world,
                             ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    far_slots *found = ARENA_NEW(memory, far_slots);
    layout.thorough = true;
    layout.omits_lazy = false;
    slots_entry slot, previous = {0};
    for (size_t cursor = 0; found && slots_next(&layout, elf, elf->image.base, &cursor, &slot);
         previous = slot)
        if (!slots_are_alike(&slot, &previous) && is_far(&layout, world, object, &slot))
            VEC_PUSH(memory, found, (uint32_t)cursor - 1);
    world->memory->failed |= memory->failed;
    return world->memory->failed ? NULL : found;
}

far_walk far_slots_of(const live_view *view, const slots_memory *layout, ldso_world *world,
                      ldso_object *object)
{
    loaded_object *loaded = live_of(object)->loaded;
    if (loaded && !loaded->far_slots)
        loaded->far_slots = find(&view->source.table->memory, *layout, world, object);
    return (far_walk){.layout = layout,
                      .elf = &object->file->elf,
                      .slots =
                          loaded ? loaded->far_slots : find(world->memory, *layout, world, object)};
}

bool far_slots_next(far_walk *walk, slots_entry *slot)
{
    while (walk->slots && walk->next < walk->slots->count)
        if (slots_at(walk->layout, walk->elf, walk->elf->image.base,
                     walk->slots->items[walk->next++], slot))
            return true;
    return false;
}
