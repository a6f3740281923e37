/* Reads presets: ours, a site's, or one that is named by its path. */
#ifndef HOSTS_PRESET_FILE_H
#define HOSTS_PRESET_FILE_H

#include "base/error.h"
#include "hosts/preset.h"

typedef VEC(const check_preset *) check_presets;

/* The preset is named after the file. A bad one is MCALOAD_ERR_SETTING. */
mcaload_status preset_file_read(arena *memory, const char *path, check_preset *preset,
                                mcaload_error *error);

/* Just the one that `wanted` names, by name or path. If that is NULL, all of them in the order in
 * which to try them: the site's, then those of ours that it does not replace. */
mcaload_status preset_file_gather(arena *memory, const char *wanted, check_presets *presets,
                                  mcaload_error *error);

#endif
