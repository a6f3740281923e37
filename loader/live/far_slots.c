#include "live/far_slots.h"

typedef VEC(uint32_t) cursor_list;

typedef struct far_slots {
    cursor_list cursors;
    size_t bound;
} far_slots;

static bool is_far(const slots_memory *layout, ldso_world *world, ldso_object *object,
                   const slots_entry *slot)
{
    if (!slot->address || slots_is_own(slot, object->file->elf.image.base))
        return false;
    const slots_mapping *holder = slots_find(layout, slot->address);
    if (holder && live_of(object)->loaded && ((const live_object *)holder->file)->from_start)
        return false;
    return !holder || !ldso_closure_has(world, object, holder->file);
}

static const far_slots *find(arena *memory, slots_memory layout, ldso_world *world,
                             ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    cursor_list bound = {0}, unbound = {0};
    layout.thorough = true;
    layout.omits_lazy = false;
    slots_entry slot, previous = {0};
    for (size_t cursor = 0; slots_next(&layout, elf, elf->image.base, &cursor, &slot);
         previous = slot) {
        cursor_list *list = slot.unbound ? &unbound : &bound;
        if (!slots_are_alike(&slot, &previous) &&
            (slot.unbound || is_far(&layout, world, object, &slot)))
            VEC_PUSH(world->memory, list, (uint32_t)cursor - 1);
    }
    far_slots *found = ARENA_NEW(memory, far_slots);
    if (found) {
        found->bound = bound.count;
        VEC_RESERVE(memory, &found->cursors, bound.count + unbound.count);
        VEC_EACH(cursor, &bound)
            VEC_PUSH(memory, &found->cursors, *cursor);
        VEC_EACH(cursor, &unbound)
            VEC_PUSH(memory, &found->cursors, *cursor);
    }
    world->memory->failed |= memory->failed;
    return world->memory->failed ? NULL : found;
}

far_walk far_slots_of(const live_view *view, const slots_memory *layout, ldso_world *world,
                      ldso_object *object)
{
    loaded_object *loaded = live_of(object)->loaded;
    if (loaded && !loaded->far_slots)
        loaded->far_slots = find(&view->source.table->memory, *layout, world, object);
    const far_slots *slots =
        loaded ? loaded->far_slots : find(world->memory, *layout, world, object);
    return slots ? (far_walk){layout,       &object->file->elf,   slots->cursors.items,
                              slots->bound, slots->cursors.count, 0}
                 : (far_walk){0};
}

bool far_slots_next(far_walk *walk, slots_entry *slot)
{
    while (walk->next < walk->count)
        if (slots_at(walk->layout, walk->elf, walk->elf->image.base, walk->cursors[walk->next++],
                     slot))
            return true;
    return false;
}
