/* Applies pins by editing a referrer's symbol table, between its mapping and its relocation. */
#ifndef AUDIT_PIN_APPLY_H
#define AUDIT_PIN_APPLY_H

#include "audit/pin/objects.h"

/* Updates every object of the load in progress. Call it after each mapping: the new object may be a
 * referrer, or the definer that one is waiting for. */
void pin_apply(pin_process *process);

#endif
