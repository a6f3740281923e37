/* Pins in the model: where libmcaload-pin.so would send a reference, and what it would do to a
 * file. */
#ifndef LDSO_PINS_H
#define LDSO_PINS_H

#include "audit/pin/format.h"
#include "ldso/space.h"

/* One set of pins may serve several worlds, which share its arena. */
typedef struct ldso_pins {
    pin_set set;
    bool supposed;   /* a process is judged as if it had them, whatever was observed in it */
    map edits;       /* what the library was seen to have done, by the referrer's symbol */
    bool edits_only; /* only `edits` count, whatever `set` says */
    map builds;      /* the pin_file that each ldso_file matches */
} ldso_pins;

typedef struct ldso_pins_edit {
    const ldso_file *definer;
    const Elf64_Sym *definition;
} ldso_pins_edit;

void ldso_pins_add_edit(arena *memory, ldso_pins *pins, const Elf64_Sym *symbol,
                        ldso_pins_edit edit);

/* Returns where a pin sends the referrer's symbol. There is no object if `pins` is NULL, if it has
 * no such pin, or if the library would skip the pin. */
ldso_definition ldso_pins_find(ldso_pins *pins, ldso_world *world, ldso_object *referrer,
                               const Elf64_Sym *symbol);

/* Returns the pin_verbs that the world's pins have for a file that is opened by this path. */
unsigned ldso_pins_verbs(ldso_world *world, const ldso_file *file, const char *path);

/* Whether another build has taken the place of this one: at its path if the pins give one, and else
 * under its name among the world's files. */
bool ldso_pins_is_stale(ldso_world *world, const pin_file *file);

/* These return the name and the build that a pins file gives; the build is NULL if unreadable. */
const char *ldso_pins_name(arena *memory, const ldso_file *file, const char *path);
const char *ldso_pins_identity(arena *memory, const ldso_file *file);

#endif
