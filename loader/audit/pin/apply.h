/* Applies pins by editing a referrer's symbol table, between its mapping and its relocation. */
#ifndef AUDIT_PIN_APPLY_H
#define AUDIT_PIN_APPLY_H

#include "audit/pin/objects.h"

/* For each object as soon as it is mapped. It may be a referrer, or what one is waiting for. */
void pin_apply(pin_process *process);

#endif
