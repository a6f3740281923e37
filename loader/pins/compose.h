/* A pins file in the making. The same pins always give the same text. */
#ifndef PINS_COMPOSE_H
#define PINS_COMPOSE_H

#include "ldso/pins.h"

/* A pin before it is written: the referrer's reference to a name should go to `meant`. */
typedef struct planned_pin {
    ldso_object *referrer;
    const char *symbol, *version; /* the version is NULL if the reference has none */
    ldso_definition meant;
    const char *subject; /* of the case that it cures */
} planned_pin;

/* Set `memory` and zero the rest. */
typedef struct pins_draft {
    arena *memory;
    VEC(struct draft_pin *) pins;
    VEC(struct draft_verb) verbs;
    map file_by_build, pin_by_reference, draft_by_file;
} pins_draft;

/* Adds a pin under a remark for its reviewer. Returns NULL, or why the reference cannot have it. */
const char *pins_draft_add(pins_draft *draft, const planned_pin *planned, const char *remark);

/* Returns the path as a pins file gives it: absolute on the world's machine, under the file's own
 * name. */
const char *pins_place(const ldso_world *world, const char *path);

/* Gives a verb to the file that was found at `place`, from pins_place(). Returns NULL, or why not.
 */
const char *pins_draft_add_verb(pins_draft *draft, pin_verb verb, const ldso_file *file,
                                const char *place, const char *remark);

/* Takes over the pins of a set, but not those of its files that `stale` marks (it may be NULL), nor
 * those that the draft has decided otherwise. */
void pins_draft_keep(pins_draft *draft, const pin_set *set, const bool *stale);

static inline size_t pins_draft_count(const pins_draft *draft)
{
    return draft->pins.count + draft->verbs.count;
}

text pins_draft_compose(pins_draft *draft);

#endif
