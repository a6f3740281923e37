/* The grammar of a parameter file. */
#ifndef CONFIG_SYNTAX_H
#define CONFIG_SYNTAX_H

#include "config/layers.h"

/* Adds the settings in `content`, the text of `file`, to `all`. */
mcaload_status syntax_parse(arena *memory, settings *all, const settings_file *file,
                            const char *content, mcaload_error *error);

/* Returns what follows `name =`, less its blanks, quotes and comment; NULL if it is malformed. */
const char *syntax_clean_value(arena *memory, const char *raw);

#endif
