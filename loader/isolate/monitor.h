/* Keeps watch over a loaded file, and the libraries that were opened for it, while their code runs.
 * Any thread may call. */
#ifndef ISOLATE_MONITOR_H
#define ISOLATE_MONITOR_H

#include "isolate/side_effects.h"

/* It must not move. */
typedef struct monitor {
    arena memory;
    side_effects_span span; /* it has no record if there is nothing to watch */
} monitor;

/* Of a file with these libraries. Most small components have none, and are then not watched. */
file_powers monitor_powers_of(const ldso_scope *scope);

/* `record` may be NULL. End every vigil that is begun. */
void monitor_begin(monitor *watch, load_entry *record, const isolate_policy *policy);

/* `step` names what ran. A refusal is in `error`, and stands for good; a hook that the file took is
 * then given back. */
isolate_result monitor_end(monitor *watch, const char *step, mcaload_error *error);

/* Judges all that has happened since the file was loaded, or since this last found no fault, as the
 * file's doing. That may be unjust, so a refusal has no further effect. */
isolate_result monitor_catch_up(load_entry *record, const isolate_policy *policy,
                                mcaload_error *error);

#endif
