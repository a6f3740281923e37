/* Applies pins by editing a referrer's symbol table, between its mapping and its relocation. Each
 * pin that is skipped is reported once in a process, with all that share its cause. */
#ifndef PIN_APPLY_H
#define PIN_APPLY_H

#include "pin/inspect.h"

typedef struct pin_process {
    const char *path; /* of the pins file */
    pin_set set;
    bool *reported; /* for each pin */
    pin_start start;
    pin_objects objects;
} pin_process;

/* For each object as soon as it is mapped. It may be a referrer, or what one is waiting for. */
void pin_apply_object(pin_process *process, pin_object *object);

/* After the last object of a load: reports the pins whose definer never came. */
void pin_apply_finish(pin_process *process);

#endif
