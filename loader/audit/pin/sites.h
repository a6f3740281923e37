/* Finds an object's sites, and the pins of other files that they share. */
#ifndef AUDIT_PIN_SITES_H
#define AUDIT_PIN_SITES_H

#include "audit/pin/objects.h"

/* Fills the object's `sites`. */
void pin_sites_find(pin_process *process, pin_object *referrer);

typedef struct pin_target {
    const pin_entry *pin;
    const pin_object *definer;
} pin_target;

/* Returns another file's pin that the site shares by the rules of audit/pin/variables.h, or all
 * zeroes. The referrer's dependencies must have been chained. */
pin_target pin_sites_share(const pin_process *process, const pin_object *referrer,
                           const pin_site *site);

/* Whether a relocated object would share this pin of a variable, but has been bound to another
 * file's. This overwrites the chain of dependencies. */
bool pin_sites_is_too_late(pin_process *process, pin_target target, const Elf64_Sym *variable);

/* Returns a pin in force that sends the site's symbol to `definer`, or NULL. */
const pin_entry *pin_sites_pin_in_force(const pin_process *process, const pin_site *site,
                                        const pin_object *definer);

#endif
