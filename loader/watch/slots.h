/* Copies each object's relocated slots into the record. No auditing call marks the end of
 * relocation, so an object waits here until any later call finds that it has been relocated. */
#ifndef WATCH_SLOTS_H
#define WATCH_SLOTS_H

#include "watch/object.h"

/* These two are for a caller that holds ld.so's lock. */
void slots_await(watch_object *object);
void slots_forget(watch_object *object);

/* Safe in any thread and in a signal handler. */
void slots_record(void);

#endif
