/* Reads presets: ours, a site's, or one that is named by its path. */
#ifndef HOSTS_PRESET_FILE_H
#define HOSTS_PRESET_FILE_H

#include "base/error.h"
#include "hosts/preset.h"

typedef VEC(const host_preset *) preset_list;

/* Reads a preset, and names it after the file. A bad one is MCALOAD_ERR_SETTING. */
mcaload_status preset_file_read(arena *memory, const char *path, host_preset *preset,
                                mcaload_error *error);

/* Reads the preset whose name or path is `wanted`. If that is NULL, reads all in the order in which
 * to try them: the site's, then those of ours that the site does not replace. */
mcaload_status preset_file_gather(arena *memory, const char *wanted, preset_list *presets,
                                  mcaload_error *error);

#endif
