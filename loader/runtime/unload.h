/* Taking a component's file out again, and saying why if it stays. */
#ifndef RUNTIME_UNLOAD_H
#define RUNTIME_UNLOAD_H

#include "runtime/resident.h"

/* Gives up one use of a published record. The last unloads it, or keeps a namespace that could not
 * be given back for the next load of the same file. */
void unload_user(resident *record, const load_request *request);

/* Closes whatever an unpublished record has open, and frees it. */
void unload_record(resident *record, const load_request *request);

#endif
