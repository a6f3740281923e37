/* What a plugin in this process takes over from the libraries that were loaded before it. */
#ifndef LIVE_INHERITED_H
#define LIVE_INHERITED_H

#include "model/process.h"
#include "model/slots.h"

/* A library is relocated once, in the scope of whoever brought it, so it may go on calling them.
 * Adds such bindings to the plugin's. */
void inherited_read_bindings(const slots_memory *layout, const process *model,
                             process_plugin *plugin);

/* For a load that has been made: adds a fault for each library that stands in for another file of
 * its name. */
void inherited_find_rivals(ldso_load *load);

#endif
