/* Copies each object's relocated slots into the record. No auditing call marks the end of
 * relocation, so an object waits here until any later call finds that it has been relocated. */
#ifndef AUDIT_WATCH_SNAPSHOT_H
#define AUDIT_WATCH_SNAPSHOT_H

#include "audit/maps.h"
#include "audit/watch/log.h"

/* How much of the record the object's slots and lazy calls can take. */
size_t slots_room(audit_map *object);

/* These two are for a caller that holds ld.so's lock. */
void slots_await(audit_map *object);
void slots_forget(audit_map *object);

/* Safe in any thread, fork or signal handler. */
void slots_record(void);

#endif
