/* Pins in the model: where libmcaload-pin.so would send a reference. */
#ifndef LDSO_PINS_H
#define LDSO_PINS_H

#include "base/error.h"
#include "ldso/space.h"
#include "audit/pin/format.h"

/* It may serve several worlds, which share its arena. */
typedef struct link_pins {
    pin_set set;
    bool supposed; /* a process is judged as if it had them, whatever was observed in it */
    /* What the library was seen to have done, by the referrer's symbol. */
    map edits;
    bool edits_only; /* that is all, whatever `set` says */
    map builds;      /* what each link_file has been found to be */
} link_pins;

typedef struct link_pins_edit {
    const link_file *definer;
    const Elf64_Sym *definition;
} link_pins_edit;

void link_pins_add_edit(arena *memory, link_pins *pins, const Elf64_Sym *symbol,
                        link_pins_edit edit);

/* `path` only names the text in messages. */
mcaload_status link_pins_parse(arena *memory, const char *path, const char *content, size_t size,
                               link_pins **pins, mcaload_error *error);
mcaload_status link_pins_read(arena *memory, const char *path, link_pins **pins,
                              mcaload_error *error);

/* Those of a process that started with these values of LD_AUDIT and MCALOAD_PINS, either of which
 * may be NULL. NULL if it has none, or the library would refuse the file; only that sets
 * `error`, which may be NULL. */
link_pins *link_pins_in_force(arena *memory, const char *auditors, const char *path,
                              mcaload_error *error);

/* Where the reference through this symbol of the referrer goes. None if `pins` is NULL, if it has
 * no pin, or if the library would skip the pin. */
link_definition link_pins_find(link_pins *pins, link_world *world, link_object *referrer,
                               const Elf64_Sym *symbol);

/* Whether the world has a file of this name, and none that is this build. */
bool link_pins_is_stale(const link_world *world, const pin_file *file);

/* What a pins file calls the object, and its build; the latter is NULL if it cannot be read. */
const char *link_pins_name(arena *memory, const link_object *object);
const char *link_pins_identity(arena *memory, const link_file *file);

#endif
