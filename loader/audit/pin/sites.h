/* The references of a loaded object that pins bear on. */
#ifndef AUDIT_PIN_SITES_H
#define AUDIT_PIN_SITES_H

#include "audit/pin/objects.h"

/* Fills the object's `sites`. */
void pin_sites_find(pin_process *process, pin_object *referrer);

typedef struct pin_target {
    const pin_entry *pin;
    const pin_object *definer;
} pin_target;

/* Another file's pin that the site shares, as audit/pin/variables.h says, or all zeroes. The
 * referrer's dependencies must have been linked. */
pin_target pin_sites_share(const pin_process *process, const pin_object *referrer,
                           const pin_site *site);

/* Whether a file that has been relocated would share this pin of a variable, and has been bound to
 * another file's. It links other dependencies. */
bool pin_sites_went_elsewhere(pin_process *process, pin_target target, const Elf64_Sym *variable);

/* A pin in force of the site's symbol that leads to this object, or NULL. */
const pin_entry *pin_sites_pin_to(const pin_process *process, const pin_site *site,
                                  const pin_object *definer);

#endif
