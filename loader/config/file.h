/* Reads one parameter file, within limits, and hands its text to the parser. */
#ifndef CONFIG_FILE_H
#define CONFIG_FILE_H

#include "config/layers.h"

/* Adds the file's settings to `all`. Only a SOURCE_NAMED_FILE has to exist. `path` must last as
 * long as `memory`. */
mcaload_status file_read_settings(arena *memory, settings *all, const char *path, source_kind kind,
                                  mcaload_error *error);

#endif
