/* Reads a file that has just been loaded back from memory. */
#ifndef ISOLATE_READBACK_H
#define ISOLATE_READBACK_H

#include "isolate/ways.h"

/* Describes the process and the real bindings in `model`, and notes in the entry what the load
 * brought. Returns the plugin, or NULL if it cannot be read. */
process_plugin *readback_load(self_model *self, load_entry *entry, const load_plan *plan,
                              process *model);

#endif
