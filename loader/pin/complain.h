/* Says which pins did not apply, once in a process for each cause. A pin whose files have changed
 * is mentioned only where its reference is captured: elsewhere the process has no need of it, and
 * is probably not the program that it was written for. */
#ifndef PIN_COMPLAIN_H
#define PIN_COMPLAIN_H

#include "pin/process.h"

void pin_complain_of_pin(pin_process *process, const pin_object *referrer, const pin_entry *pin,
                         const char *cause);

/* For each object of a load that has ended. `root` is the first of that load. */
void pin_complain_of_object(pin_process *process, pin_object *referrer, audit_map *root);

#endif
