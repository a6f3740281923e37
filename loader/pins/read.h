/* Reads a pins file into the model. */
#ifndef PINS_READ_H
#define PINS_READ_H

#include "base/stored.h"
#include "ldso/pins.h"

extern const stored_kind pins_kind;

/* `path` only names the text in messages. */
mcaload_status pins_parse(arena *memory, const char *path, const char *content, size_t size,
                          ldso_pins **pins, mcaload_error *error);
mcaload_status pins_read(arena *memory, const char *path, ldso_pins **pins, mcaload_error *error);

/* Returns the pins of a process that started with this LD_AUDIT, which may be NULL, and these files
 * in MCALOAD_PINS; or NULL if it has none. A file that the library would refuse is left out, and
 * sets `error`, which may be NULL. */
ldso_pins *pins_in_force(arena *memory, const char *auditors, const string_vec *paths,
                         mcaload_error *error);

#endif
