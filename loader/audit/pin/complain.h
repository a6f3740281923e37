/* Says which pins did not apply, once in a process for each cause. A pin whose files have changed
 * is mentioned only where another file would capture its symbol: elsewhere the process has no need
 * of it, and is probably not the program that it was written for. */
#ifndef AUDIT_PIN_COMPLAIN_H
#define AUDIT_PIN_COMPLAIN_H

#include "audit/pin/objects.h"

/* Reports on one object of a load that has ended. `root` is the first object of that load. */
void pin_complain_of_object(pin_process *process, pin_object *referrer, audit_map *root);

#endif
