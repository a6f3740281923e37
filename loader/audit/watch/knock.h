/* Asks mcaload for the recording over a socket. A process in a user or pid namespace of its own
 * cannot open it through /proc. job/launch/door.h is the other side. */
#ifndef AUDIT_WATCH_KNOCK_H
#define AUDIT_WATCH_KNOCK_H

#include <stdint.h>

/* Returns a descriptor of the recording with that name, or a negative number. Sets `pid` to this
 * process's, as mcaload counts. */
long knock_for_recording(const char *name, uint32_t *pid);

#endif
