/* Reads the bindings of a finished load from its slots. A slot that holds the very address which
 * was predicted for it has been judged already, and gives no binding. Nor does one that holds its
 * own file's definition, with which no rule finds fault. */
#ifndef LIVE_OBSERVE_H
#define LIVE_OBSERVE_H

#include "live/objects.h"

/* Makes the next relocation of a predicted load note where each reference lands. */
void observe_prepare(const ldso_load *predicted);

/* Returns whether a finished load consists of files like the predicted ones, in the same order.
 * `predicted` may be NULL. */
bool observe_is_as_predicted(const ldso_load *load, const ldso_load *predicted);

/* Returns the bindings of the objects that the load added, and counts their slots in `checked`.
 * `predicted` is NULL unless it was judged, and the load is as predicted. */
ldso_bindings observe_bindings(const slots_memory *layout, const ldso_load *load,
                               const ldso_load *predicted, size_t *checked);

#endif
