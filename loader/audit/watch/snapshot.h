/* Copies each object's relocated slots into the recording. No auditing call marks the end of
 * relocation, so an object waits here until any later call finds that it has been relocated. */
#ifndef AUDIT_WATCH_SNAPSHOT_H
#define AUDIT_WATCH_SNAPSHOT_H

#include "audit/maps.h"
#include "audit/watch/log.h"

/* Returns how many bytes of the recording the object's slots and lazy calls can take. */
size_t snapshot_room(audit_map *object);

/* Adds an object to those that wait, or removes one that is closing. Call under ld.so's lock. */
void snapshot_add(audit_map *object);
void snapshot_remove(audit_map *object);

/* Records the waiting objects that are relocated. Safe in any thread, fork or signal handler. */
void snapshot_take(void);

#endif
