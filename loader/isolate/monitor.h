/* Keeps watch over a loaded file, and the libraries that were opened for it, while their code runs.
 * Any thread may call. */
#ifndef ISOLATE_MONITOR_H
#define ISOLATE_MONITOR_H

#include "isolate/side_effects.h"

/* It must not move. */
typedef struct vigil {
    arena memory;
    conduct_span span; /* it has no record if there is nothing to watch */
} vigil;

/* Of a file with these libraries. Most small components have none, and are then not watched. */
file_powers vigil_powers_of(const link_scope *scope);

/* `record` may be NULL. End every vigil that is begun. */
void vigil_begin(vigil *watch, load_record *record, const isolate_policy *policy);

/* `step` names what ran. A refusal is in `error`, and stands for good; a hook that the file took is
 * then given back. */
isolate_result vigil_end(vigil *watch, const char *step, mcaload_error *error);

/* Judges all that has happened since the file was loaded, or since this last found no fault, as the
 * file's doing. That may be unjust, so a refusal has no further effect. */
isolate_result vigil_catch_up(load_record *record, const isolate_policy *policy,
                              mcaload_error *error);

#endif
