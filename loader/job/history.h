/* Tells what a replayed process did, in order, for the rules that look for the cause of a failure.
 */
#ifndef JOB_HISTORY_H
#define JOB_HISTORY_H

#include "job/trace/replay.h"

/* Adds the objects, the lookups and how the process ended to `history`. The replay has ended. */
void history_complete(process_history *history, const replay *replayed);

#endif
