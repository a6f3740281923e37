/* Reads the file of a loaded object, for what its memory cannot tell: ld.so does not say where the
 * program headers are, and they need not follow the ELF header. */
#ifndef PIN_INSPECT_H
#define PIN_INSPECT_H

#include "pin/objects.h"
#include "pin/start.h"

/* Sets the object's `file`, `stand_in` and `protection`. Gives NULL, or why the file is unreadable.
 */
const char *pin_inspect_file(const pin_set *set, const pin_start *start, pin_object *object);

/* The most room that its thread-local variables take; 0 if that cannot be read. */
size_t pin_inspect_tls(const pin_object *object);

#endif
