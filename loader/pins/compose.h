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
    map file_by_build, pin_by_reference, draft_by_file;
} pins_draft;

/* Adds a pin under a remark for its reviewer. Returns NULL, or why the reference cannot have it. */
const char *pins_draft_add(pins_draft *draft, const planned_pin *planned, const char *remark);

/* Takes over a pin of another file, unless its reference has one already. */
void pins_draft_keep(pins_draft *draft, const pin_entry *pin);

text pins_draft_compose(pins_draft *draft);

#endif
