/* Unloads a component's file, and says why if it stays mapped. */
#ifndef ISOLATE_UNLOAD_H
#define ISOLATE_UNLOAD_H

#include "isolate/policy.h"
#include "isolate/registry.h"

/* Gives up one use of a published entry. The last use unloads it, or keeps a namespace that could
 * not be given back for the next load of the same file. */
void unload_user(load_entry *entry, const isolate_policy *policy);

/* Gives up one use as unload_user() does, but the caller decides whether the last use keeps it. */
void unload_release(load_entry *entry, const isolate_policy *policy, bool keep);

/* Closes whatever an unpublished entry has open, and frees it. Call it inside an activity. */
void unload_entry(load_entry *entry, const isolate_policy *policy);

#endif
