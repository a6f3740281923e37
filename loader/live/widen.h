/* Widens the view of this process until it has all that matters to one load. */
#ifndef LIVE_WIDEN_H
#define LIVE_WIDEN_H

#include "live/self.h"

/* Adds to later models all that matters to the load, and to any `shares`. Returns true if it must
 * then be modelled again. */
bool self_widen_for(self_model *self, const ldso_load *load, const char *path,
                    const namespace_shares *shares);

/* Adds to later models all that matters to a dlopen of `path`, and returns that dlopen. */
ldso_load *self_widen_for_file(self_model *self, const char *path);

/* Adds to later models what only explains an error: the local objects that define a lacking name.
 */
void self_be_thorough(self_model *self);

/* Returns whether the file was loaded when the process started. */
bool self_started_with(self_model *self, const char *path);

#endif
