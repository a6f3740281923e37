/* Gathers the settings from all their sources. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "config/layers.h"

/* Reads everything into `memory`; `given` is the command line. Fails with MCALOAD_ERR_SETTING on a
 * bad name, line or file. */
mcaload_status settings_load(arena *memory, const settings_origin *origin, const assignment *given,
                             size_t given_count, settings *loaded, mcaload_error *error);

/* Copies `old`, sharing no memory with it, and adds one value from the program. The warnings of
 * `old` keep their positions. A NULL value only removes the program's own setting of that name. */
mcaload_status settings_change(arena *memory, const settings *old, assignment change,
                               settings *changed, mcaload_error *error);

#endif
