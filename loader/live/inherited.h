/* What a plugin in this process takes over from the libraries that were loaded before it. */
#ifndef LIVE_INHERITED_H
#define LIVE_INHERITED_H

#include "live/objects.h"
#include "model/process.h"

/* Adds to the plugin's bindings those of its loaded libraries that lead into another plugin. A
 * library is relocated once, in the scope of whoever brought it, so it may go on calling there. */
void inherited_read_bindings(const live_view *view, const slots_memory *layout,
                             const process *model, process_plugin *plugin);

/* Adds a fault to a finished load for each library that stands in for another file of its name. */
void inherited_find_rivals(ldso_load *load);

#endif
