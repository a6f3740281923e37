/* Applies the verbs `global`, `local` and `keep`, by standing between the C library and ld.so in
 * dlopen and dlclose. That covers every caller, however it came by those functions. */
#ifndef AUDIT_PIN_STEER_H
#define AUDIT_PIN_STEER_H

#include "audit/loader.h"
#include "audit/pin/format.h"

/* Takes over the calls that the set's verbs need. The set must last. */
void pin_steer_start(const pin_set *set, loader_calls *calls);

/* Notes an object that has some of these verbs, or its end. Call them under ld.so's lock. The first
 * returns false if memory ran out. */
bool pin_steer_add(audit_map *object, Lmid_t space, unsigned verbs);
void pin_steer_remove(audit_map *object);

/* Stops keeping objects. From exit on ld.so unloads none, and reopening one could initialise it
 * again. */
void pin_steer_exit(void);

#endif
