/* Reads one parameter file, within limits, and hands its text to the parser. */
#ifndef CONFIG_PARAM_FILE_H
#define CONFIG_PARAM_FILE_H

#include "config/layers.h"

/* Adds the file's settings to `all`. Only a SOURCE_NAMED_FILE has to exist. `path` must last as
 * long as `memory`. */
mcaload_status param_file_read(arena *memory, settings *all, const char *path, source_kind kind,
                               mcaload_error *error);

#endif
