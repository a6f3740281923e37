/* Gathers the settings from all their sources. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "config/store.h"

/* Reads everything into `memory`; `given` is the command line. Fails with MCALOAD_ERR_SETTING on a
 * bad name, line or file. */
mcaload_status settings_load(arena *memory, const settings_origin *origin, const assignment *given,
                             size_t given_count, settings *loaded, mcaload_error *error);

/* A copy of `old` that shares no memory with it, plus one value from the program. Warnings that
 * `old` had keep their positions. A NULL value only takes the program's away. */
mcaload_status settings_change(arena *memory, const settings *old, assignment change,
                               settings *changed, mcaload_error *error);

#endif
