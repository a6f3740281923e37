/* Records the dlsyms that miss. ld.so tells an auditor only of those that succeed, so the recorder
 * stands between the C library and ld.so's lookup. It makes no system call there. */
#ifndef AUDIT_WATCH_LOOKUPS_H
#define AUDIT_WATCH_LOOKUPS_H

#include "audit/loader.h"

void lookups_start(loader_calls *calls);

/* Makes later lookups come after the event that is about to be written. Call it under ld.so's lock.
 */
void lookups_close_run(void);

/* Does the same and renews the allowance of events. Returns how many bytes to reserve for that. */
size_t lookups_renew(void);

#endif
