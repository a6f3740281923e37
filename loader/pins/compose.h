/* A pins file in the making. The same pins always give the same text. */
#ifndef PINS_COMPOSE_H
#define PINS_COMPOSE_H

#include "ldso/pins.h"
#include "pins/wish.h"

/* Set `memory` and zero the rest. */
typedef struct pins_draft {
    arena *memory;
    VEC(struct draft_pin *) pins;
    map file_by_build, pin_by_reference, draft_by_file;
} pins_draft;

/* `remark` is for the reviewer. Gives NULL, or why the reference cannot have this pin. */
const char *pins_draft_add(pins_draft *draft, const pins_wish *wish, const char *remark);

/* Takes over a pin of another file, unless its reference has one already. */
void pins_draft_keep(pins_draft *draft, const pin_entry *pin);

text pins_draft_compose(pins_draft *draft);

#endif
