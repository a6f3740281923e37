/* Pins in the model: where libmcaload-pin.so would send a reference. */
#ifndef LDSO_PINS_H
#define LDSO_PINS_H

#include "audit/pin/format.h"
#include "ldso/space.h"

/* It may serve several worlds, which share its arena. */
typedef struct ldso_pins {
    pin_set set;
    bool supposed; /* a process is judged as if it had them, whatever was observed in it */
    /* What the library was seen to have done, by the referrer's symbol. */
    map edits;
    bool edits_only; /* that is all, whatever `set` says */
    map builds;      /* what each ldso_file has been found to be */
} ldso_pins;

typedef struct ldso_pins_edit {
    const ldso_file *definer;
    const Elf64_Sym *definition;
} ldso_pins_edit;

void ldso_pins_add_edit(arena *memory, ldso_pins *pins, const Elf64_Sym *symbol,
                        ldso_pins_edit edit);

/* Where the reference through this symbol of the referrer goes. None if `pins` is NULL, if it has
 * no pin, or if the library would skip the pin. */
ldso_definition ldso_pins_find(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                               const Elf64_Sym *symbol);

/* Whether the world has a file of this name, and none that is this build. */
bool ldso_pins_is_stale(const ldso_world *world, const pin_file *file);

/* What a pins file calls the object, and its build; the latter is NULL if it cannot be read. */
const char *ldso_pins_name(arena *memory, const ldso_object *object);
const char *ldso_pins_identity(arena *memory, const ldso_file *file);

#endif
