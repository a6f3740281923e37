/* Taking a component's file out again, and saying why if it stays. */
#ifndef ISOLATE_UNLOAD_H
#define ISOLATE_UNLOAD_H

#include "isolate/policy.h"
#include "isolate/registry.h"

/* Gives up one use of a published record. The last unloads it, or keeps a namespace that could not
 * be given back for the next load of the same file. */
void unload_user(load_entry *record, const isolate_policy *policy);

/* The same, with the caller deciding whether the last use keeps it. */
void unload_release(load_entry *record, const isolate_policy *policy, bool keep);

/* Closes whatever an unpublished record has open, and frees it. The caller is inside an activity.
 */
void unload_record(load_entry *record, const isolate_policy *policy);

#endif
