/* Which build a loaded object is. */
#ifndef AUDIT_PIN_EXAMINE_FILE_H
#define AUDIT_PIN_EXAMINE_FILE_H

#include "audit/pin/objects.h"

/* Sets the object's `file`, `is_namesake`, `unreadable` and `stand_in`. Its file is read only if it
 * has no build id, and could be one that the pins know by a digest. */
void pin_inspect_object(const pin_set *set, pin_object *object);

#endif
