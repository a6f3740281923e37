/* The slots of a loaded library that lead out of its own tree, and past the objects that the
 * process started with; and those that are not bound yet. A library is relocated once, so the
 * others need no second look, however many loads link it. */
#ifndef LIVE_FAR_SLOTS_H
#define LIVE_FAR_SLOTS_H

#include "live/objects.h"

typedef struct far_walk {
    const slots_memory *layout;
    const elf_object *elf;
    const uint32_t *cursors; /* for slots_at() */
    size_t bound, count; /* the slots that were not bound at first come last; lower `count` to pass
                            over them */
    size_t next;
} far_walk;

/* `object` is a loaded one, and `layout` is of the view that has it. */
far_walk far_slots_of(const live_view *view, const slots_memory *layout, ldso_world *world,
                      ldso_object *object);

/* Reads the next slot as it is now, or returns false after the last. */
bool far_slots_next(far_walk *walk, slots_entry *slot);

#endif
