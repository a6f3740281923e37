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

/* Returns the pins of a process that started with these values of LD_AUDIT and MCALOAD_PINS, either
 * of which may be NULL. Returns NULL if it has none, or if the library would refuse the file; only
 * the latter sets `error`, which may be NULL. */
ldso_pins *pins_in_force(arena *memory, const char *auditors, const char *path,
                         mcaload_error *error);

#endif
